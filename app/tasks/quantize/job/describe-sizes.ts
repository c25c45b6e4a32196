/** Tells at which sizes the samples were made that follow a profile, and which of its sizes they do not reach. */
import { groupBy } from '../../../base/group-by.ts';
import type { Sizes } from '../../../runtime/profiles/size-search.ts';
import type { ProfileSampler, SampleSizes } from './profile-sampler.ts';

/** Only the dimensions that a profile speaks of: `batch = 1, tokens = 512`. */
export function formatSizes({ ranges }: ProfileSampler, sizes: Sizes): string {
  const shown = [...sizes].filter(([name]) => ranges.some(({ opt }) => opt.has(name)));
  return shown.map(([name, size]) => `${name} = ${size}`).join(', ');
}

export function describeSizes(sampler: ProfileSampler, samples: readonly SampleSizes[]): string[] {
  const groups = groupBy(samples, ({ sizes }) => formatSizes(sampler, sizes));
  const counts = Array.from(groups, ([text, { length }]) => `${length} with ${text}`);
  const sentences = [`The made-up samples follow the profile: ${counts.join('; ')}.`];
  const cacheLengths = samples.flatMap(({ sizes }) => Array.from(sampler.cached, (name) => sizes.get(name)));
  if (cacheLengths.length && !cacheLengths.some(Boolean))
    sentences.push('The cache is empty, and its length is added to the prompt.');
  if (samples.some(({ isReduced }) => isReduced))
    sentences.push('Some are smaller than the profile asks, to save time and memory.');
  const isReached = (max: Sizes) =>
    samples.some(({ sizes }) => [...max].every(([name, size]) => sizes.get(name)! >= size));
  const missed = new Set(
    sampler.ranges.flatMap(({ max }) => (isReached(max) ? [] : formatSizes(sampler, max))),
  );
  if (missed.size) sentences.push(`The error at the max (${[...missed].join('; ')}) was not measured.`);
  return [sentences.join(' ')];
}
