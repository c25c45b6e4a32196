import type { NodeSite } from '../../../model/edit/node-site.ts';
import { sequence } from '../../../model/edit/sizes.ts';
import type { Value } from '../../../model/edit/value.ts';
import { loweringFix } from '../definition/fix.ts';

function batchNormalisation(site: NodeSite): Value[] | null {
  // Before opset 14 the further outputs are themselves what asks for training.
  if (!(site.opset < 14 ? site.outputs.length > 1 : site.int('training_mode', 0))) return null;
  const { dtype, rank } = site.input(0);
  const wide = dtype === 'float64' ? dtype : 'float32';
  const x = site.input(0).cast(wide);
  const axes = sequence(rank).filter((axis) => axis !== 1);
  const mean = x.reduce('Mean', axes, true);
  const centred = x.sub(mean);
  const variance = centred.mul(centred).reduce('Mean', axes, true);
  const perChannel = (position: number) => site.input(position).cast(wide).along(1, rank);
  const deviation = variance.add(site.float('epsilon', 1e-5)).map('Sqrt');
  const momentum = site.float('momentum', 0.9);
  const running = (position: number, current: Value) =>
    site
      .input(position)
      .cast(wide)
      .mul(momentum)
      .add(current.reshape([-1]).mul(1 - momentum))
      .cast(site.input(position).dtype);
  const y = centred.mul(perChannel(1).div(deviation)).add(perChannel(2));
  return [y.cast(dtype), running(3, mean), running(4, variance)];
}

export const computeBatchStatistics = loweringFix(
  {
    id: 'compute-batch-statistics',
    title: "Compute the batch's statistics in the graph",
    description:
      "A BatchNormalization in training mode normalises by the batch's own mean and variance, and so does its replacement. If you meant the stored statistics, export again after model.eval().",
    label: 'exact',
  },
  { BatchNormalization: batchNormalisation },
);
