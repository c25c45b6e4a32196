import { decline } from '../../../model/edit/decline.ts';
import { sequence } from '../../../model/edit/sizes.ts';
import type { ModelIndex } from '../../../model/onnx/model-index.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';
import type { Fix } from '../definition/fix.ts';

/** The ranks of the model's outputs when every open dimension has this size. Null if it does not run then. */
function outputRanks(index: ModelIndex, size: number): string | null {
  const open = inferShapes(index).dimensions.filter(({ kind }) => kind === 'dimension');
  const dimensions = new Map(open.map(({ name }) => [name, size]));
  const { types, conflicts } = inferShapes(index, { dimensions, ignoreDeclared: true });
  return conflicts.length ? null : index.scopes[0]!.outputs.map((id) => types[id]!.shape?.length).join();
}

export const nameSqueezeAxes: Fix = {
  id: 'name-squeeze-axes',
  title: 'Give the Squeeze its axes',
  description:
    'The Squeeze drops only the dimensions that are always 1. An open dimension stays, also when its size is 1.',
  label: 'exact',
  rewrite(edit, { entry, rule }) {
    if (entry?.node.op !== 'Squeeze' || rule !== 'squeeze-without-axes' || entry.node.inputs[1]) return;
    const [atOne, atTwo] = [outputRanks(edit.index, 1), outputRanks(edit.index, 2)];
    if (atOne !== null && atTwo !== null && atOne !== atTwo)
      decline('an output would keep a dimension that it now loses at size 1');
    const x = edit.site(entry).input(0);
    const axes = sequence(x.rank).filter((axis) => x.dims![axis] === 1);
    edit.replace(entry, axes.length ? x.squeeze(...axes) : x);
  },
};
