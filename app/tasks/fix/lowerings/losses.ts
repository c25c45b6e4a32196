import type { NodeSite } from '../../../model/edit/node-site.ts';
import { op, scalar, type Value } from '../../../model/edit/value.ts';
import type { Lowerings } from '../definition/fix.ts';

/** `logs` is [N, C, …] and the targets are [N, …]. */
function negativeLogLikelihood(site: NodeSite, logs: Value): Value {
  const targets = site.input(1).cast('int64');
  const ignoredClass = site.int('ignore_index', NaN);
  const ignored = Number.isNaN(ignoredClass) ? null : targets.equal(ignoredClass);
  const unlessIgnored = (value: Value) => (ignored ? ignored.where(0, value) : value);
  const classes = unlessIgnored(targets);
  const picked = op('GatherElements', [logs, classes.unsqueeze(1)], { axis: 1 }).squeeze(1);
  const weights = site.inputs[2]?.gather(0, classes);
  const losses = unlessIgnored(picked.map('Neg').mul(weights ?? 1));
  const reduction = site.string('reduction', 'mean');
  if (reduction === 'none') return losses;
  if (reduction === 'sum') return losses.reduce('Sum');
  if (!weights && !ignored) return losses.reduce('Mean');
  return losses.reduce('Sum').div(unlessIgnored(weights ?? scalar(logs.dtype, 1)).reduce('Sum'));
}

/** The quotient undoes the rounding of `1 + x`. */
function logOfOnePlus(x: Value): Value {
  const sum = x.add(1);
  return sum.equal(1).where(x, sum.map('Log').mul(x.div(sum.sub(1))));
}

export const LOSSES: Lowerings = {
  NegativeLogLikelihoodLoss: (site) => negativeLogLikelihood(site, site.input(0)),
  SoftmaxCrossEntropyLoss(site) {
    // Spelled out, since LogSoftmax before opset 13 takes in every axis after the classes too.
    const scores = site.input(0);
    const shifted = scores.sub(scores.reduce('Max', [1], true));
    // The top class adds exactly 1 to the sum. Leaving it out keeps the digits of a loss near zero.
    const isBelow = shifted.less(0);
    const ties = isBelow.not().cast(scores.dtype).reduce('Sum', [1], true).sub(1);
    const others = isBelow.where(shifted.map('Exp'), 0).reduce('Sum', [1], true).add(ties);
    const logs = shifted.sub(logOfOnePlus(others));
    return [negativeLogLikelihood(site, logs), logs];
  },
};
