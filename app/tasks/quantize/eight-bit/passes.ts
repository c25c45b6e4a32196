/** The two passes over the data that look inside the model. */
import { MAIN_SCOPE } from '../../../model/onnx/model-index.ts';
import type { Model } from '../../../model/onnx/model.ts';
import { findChoices, Past } from '../../../runtime/agreement/choices.ts';
import type { DataSet } from '../../../runtime/data/data-set.ts';
import { Calibrator } from '../calibration/calibrator.ts';
import { descending } from '../half/search.ts';
import type { Job } from '../job/job.ts';
import type { Group } from './placement.ts';
import { readScheme, type Scheme, type Subject } from './scheme.ts';
import { axisOf, trialOf, workOf } from './sensitivity.ts';

/** Each group's trial runs half of the model, on average. These multiplications take two cores about ten seconds. */
const RANKING = { work: 3e11, least: 2, most: 8 };
const SAMPLES_TO_FIND_HARD_ONES = 16;

export function calibrate(job: Job, subject: Subject): Promise<Scheme> {
  const { index, placement } = subject;
  const { data } = job.search;
  const watched = placement.uses.map(
    ({ tensor, needs }) => ({ tensor: index.tensors[tensor]!.name, axis: axisOf(needs[0]!) }) as const,
  );
  return Calibrator.of(
    { model: index.model, watched, compared: [], signal: job.signal },
    async (calibrator) => {
      await calibrator.addAll(data, (fraction) => job.progress('Calibrating', fraction));
      job.progress('Choosing the scales', null);
      return readScheme(subject, calibrator, data.count);
    },
  );
}

/** The error that each group causes alone. `whole` has all of them quantised. */
export async function rank(job: Job, scheme: Scheme, whole: Model): Promise<Map<Group, number>> {
  const { index, groups } = scheme;
  const work = (groups.reduce((sum, group) => sum + workOf(scheme, group), 0) * groups.length) / 2;
  const count = Math.min(Math.max(Math.floor(RANKING.work / work), RANKING.least), RANKING.most);
  const data = await tellingSamples(job, whole, count);
  const { past } = findChoices(index);
  const all = job.search.comparison.compared.map(({ name }) => name);
  // After a TopK or a threshold, the smallest error can give other rows.
  const steady = all.filter(
    (name) => !(past[index.scopes[MAIN_SCOPE]!.tensorsByName.get(name)!]! & Past.choice),
  );
  const compared = steady.length ? steady : all;
  return Calibrator.of(
    { model: index.model, watched: [], compared, signal: job.signal },
    async (calibrator) => {
      const errors = new Map<Group, number>();
      await calibrator.hold(data);
      for (const group of groups) {
        job.progress('Finding the layers that lose most', errors.size / groups.length);
        errors.set(group, await calibrator.errorOf(trialOf(scheme, group)));
      }
      return errors;
    },
  );
}

/** From the hardest to ordinary ones. A layer that clips badly does so on only a few samples. */
async function tellingSamples(job: Job, whole: Model, count: number): Promise<DataSet> {
  const pool = job.search.some(SAMPLES_TO_FIND_HARD_ONES);
  if (pool.data.count <= count) return pool.data;
  job.progress('Looking for the hardest samples');
  const { samples } = await pool.score(whole);
  const positions = [...samples.keys()].sort((a, b) => descending(samples[a]!, samples[b]!));
  const chosen = positions.filter((_, at) => (at * count) % positions.length < count);
  return pool.data.filter((position) => chosen.includes(position));
}
