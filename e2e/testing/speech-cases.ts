/** Seeded graphs for the fixes of speech models. */
import { sketch } from './sketch.ts';

function openResize(d) {
  return sketch(
    (s) => {
      const isImage = d.pick(true, false);
      const x = s.input(isImage ? [1, 2, 'height', 'width'] : [1, 2, 'length']);
      const factors = (isImage ? [0, 1] : [0]).map(() => d.pick(2, 3, 0.5, 1.5, 0.25));
      const target = d.pick(
        () => [s.constant([1, 1, ...factors])],
        () => ['', s.ints(1, 2, ...factors.map((factor) => 8 * factor))],
      )();
      return s.node('Resize', [x, '', ...target], {
        mode: d.pick('nearest', 'linear'),
        coordinate_transformation_mode: d.pick(
          'asymmetric',
          'half_pixel',
          'pytorch_half_pixel',
          'align_corners',
        ),
        nearest_mode: d.pick('floor', 'ceil', 'round_prefer_floor', 'round_prefer_ceil'),
      });
    },
    d.pick(13, 19),
  );
}

export const SPEECH_CASES = {
  'write-out-resize': { make: openResize, blocker: { message: 'resize_lowering' } },
};
