import type { NodeSite } from '../edit/node-site.ts';
import { op, scalar, type Value } from '../edit/value.ts';
import type { Lowerings } from '../fix.ts';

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

export const LOSSES: Lowerings = {
  NegativeLogLikelihoodLoss: (site) => negativeLogLikelihood(site, site.input(0)),
  SoftmaxCrossEntropyLoss(site) {
    // Spelled out, since LogSoftmax before opset 13 takes in every axis after the classes too.
    const scores = site.input(0);
    const shifted = scores.sub(scores.reduce('Max', [1], true));
    const logs = shifted.sub(shifted.map('Exp').reduce('Sum', [1], true).map('Log'));
    return [negativeLogLikelihood(site, logs), logs];
  },
};
