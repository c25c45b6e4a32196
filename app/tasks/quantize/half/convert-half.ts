import { AppError } from '../../../base/errors.ts';
import type { Draft, Job } from '../job/job.ts';
import { PRECISION_NAMES } from '../result/contract.ts';
import { planHalf } from './plan-half.ts';
import { toHalf } from './to-half.ts';

export async function convertHalf(job: Job): Promise<Draft> {
  const type = PRECISION_NAMES[job.settings.target];
  const plan = await planHalf(job);
  if (!plan.hasCandidates)
    throw new AppError('nothing-to-convert', `The model has no FP32 layer that could compute in ${type}.`);
  const model = toHalf(job.model, plan);
  const notes = model === job.model ? [`No node is safe in ${type}, so the whole model stays in FP32.`] : [];
  return { model, choices: plan.choices, score: plan.score, notes };
}
