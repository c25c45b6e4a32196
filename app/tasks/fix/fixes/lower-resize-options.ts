import type { Fix } from '../definition/fix.ts';
import { resized } from '../lowerings/resizing.ts';

export const lowerResizeOptions: Fix = {
  id: 'lower-resize-options',
  title: 'Interpolate with Gather and weights',
  description:
    'For a Resize with antialiasing, with half_pixel_symmetric, or along axes that TensorRT does not interpolate. Each new element becomes a weighted sum of its neighbours.',
  label: 'exact',
  rewrite(edit, { entry, rule }) {
    if (entry?.node.op === 'Resize' && rule === 'resize-option')
      edit.replace(entry, resized(edit.site(entry)));
  },
};
