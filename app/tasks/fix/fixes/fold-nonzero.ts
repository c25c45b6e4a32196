import { coordinatesOf } from '../../../model/edit/sizes.ts';
import { constant } from '../../../model/edit/value.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import type { Fix } from '../definition/fix.ts';

export const foldNonZero: Fix = {
  id: 'fold-nonzero',
  title: 'Compute NonZero ahead of time',
  description: 'Its input is the same on every run, so the indices are stored as a constant.',
  label: 'exact',
  async rewrite(edit, { entry }, tools) {
    const input = entry && operatorKey(entry.node) === 'NonZero' ? await tools.fold(entry.inputs[0]!) : null;
    const dims = input?.fixedDims;
    if (!entry || !input || !dims) return;
    const found = input
      .numbers('the input')
      .flatMap((element, at) => (element === 0 ? [] : [coordinatesOf(at, dims)]));
    const indices = dims.flatMap((_, axis) => found.map((place) => place[axis]!));
    edit.replace(entry, constant('int64', [dims.length, found.length], indices));
  },
};
