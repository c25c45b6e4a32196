import type { NodeSite } from '../../../model/edit/node-site.ts';
import type { Value } from '../../../model/edit/value.ts';
import { loweringFix } from '../definition/fix.ts';
import { each } from '../selection/row-rules.ts';

function asOneRow(site: NodeSite): Value | null {
  const x = site.input(0);
  if (x.dims?.length !== 1) return null;
  const [row] = site.copy([x.unsqueeze(0)], { attributes: { axis: 1 } });
  return row!.squeeze(0);
}

export const liftVectors = loweringFix(
  {
    id: 'lift-vectors',
    title: 'Treat the vector as a matrix of one row',
    description:
      'TensorRT takes Softmax, LogSoftmax, Hardmax, ArgMax and ArgMin only on two or more dimensions. The input gets a new first axis, and the result loses it again.',
    label: 'exact',
  },
  each('Softmax LogSoftmax Hardmax ArgMax ArgMin', asOneRow),
);
