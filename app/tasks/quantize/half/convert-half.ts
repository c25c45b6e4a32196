import { AppError } from '../../../base/errors.ts';
import { indexModel } from '../../../model/onnx/model-index.ts';
import type { Draft, Job } from '../job/job.ts';
import { PRECISION_NAMES } from '../result/contract.ts';
import { flowOf } from './flow.ts';
import type { Role } from './operators.ts';
import { planHalf, type HalfPlan } from './plan-half.ts';
import { toHalf } from './to-half.ts';

export async function convertHalf(job: Job): Promise<Draft> {
  const type = PRECISION_NAMES[job.settings.target];
  const plan = await planHalf(job);
  if (!plan.hasCandidates)
    throw new AppError('nothing-to-convert', `The model has no FP32 layer that could compute in ${type}.`);
  const model = toHalf(job.model, plan);
  const notes = model === job.model ? [whyUnchanged(job, plan, type)] : warnOfFewLayers(job, plan, type);
  return { model, choices: plan.choices, score: plan.score, notes };
}

/** "FP16 holds the budget" alone would promise a speed that such a model does not have. */
function warnOfFewLayers({ model }: Job, { isHalf }: HalfPlan, type: string): string[] {
  const flow = flowOf(indexModel(model));
  const layers = flow.order.filter((entry) => flow.roleOf(entry) === 'layer');
  const count = layers.filter(({ node }) => isHalf.get(node.name)).length;
  return count < layers.length / 2
    ? [`${type} is used in only ${count} of the ${layers.length} layers, so expect little gain in speed.`]
    : [];
}

function whyUnchanged({ model }: Job, { choices }: HalfPlan, type: string): string {
  const flow = flowOf(indexModel(model));
  const withRole = (role: Role) => flow.order.find((entry) => flow.roleOf(entry) === role);
  const { name } = (withRole('layer') ?? withRole('arithmetic'))!.node;
  return `No node can be in ${type}, so the model stays as it was. This is why "${name}" cannot: ${choices.get(name)!.reason}`;
}
