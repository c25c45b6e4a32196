/** Works out which way the headers and the source disagree when a name of TensorRT's API is not found. */
import {
  compareVersions,
  productName,
  releaseName,
  type Product,
  type Release,
} from '../../../runtime/tensorrt/installations/installation.ts';
import { KNOWN_RELEASES, releasesWith, successorOf } from './api-history.ts';
import type { Diagnosis, LogMatch } from './log-rule.ts';

export interface MissingName {
  /** Null for a name in the namespace itself. */
  readonly owner: string | null;
  readonly name: string;
  /** As the log wrote it. */
  readonly label: string;
  /** What lacks the name. */
  readonly lacking: 'headers' | 'Python bindings';
}

/** Each run of releases that follow one another within a product. */
function runsOf(releases: readonly Release[]): Release[][] {
  const runs: Release[][] = [];
  for (const release of releases) {
    const before = KNOWN_RELEASES[KNOWN_RELEASES.indexOf(release) - 1];
    if (before?.product === release.product && releases.includes(before)) runs.at(-1)!.push(release);
    else runs.push([release]);
  }
  return runs;
}

/** "TensorRT 7.1 to 11.4 and TensorRT-RTX 1.3 to 1.7" */
function nameReleases(releases: readonly Release[]): string {
  const names = runsOf(releases).map(
    (run) => releaseName(run[0]!) + (run.length > 1 ? ` to ${run.at(-1)!.version}` : ''),
  );
  return new Intl.ListFormat('en').format(names);
}

const WHICH_ONE = {
  headers:
    'If you have upgraded already, an older NvInfer.h in /usr/include or in CUDA\'s include folder may be found first; "trtscope doctor" lists the installations.',
  'Python bindings': 'tensorrt.__version__ tells which release was imported.',
};

const MATCHING_SOURCE =
  'use the version of the source that was written for your TensorRT (onnx-tensorrt has a branch for each release, and each ONNX Runtime release names the TensorRT that it needs)';

export function explainMissingName(
  { owner, name, label, lacking }: MissingName,
  { anywhere }: LogMatch,
): Diagnosis {
  const having = releasesWith(owner, name);
  if (having.length === 0) {
    const searched =
      lacking === 'headers' ? ` The headers of ${nameReleases(KNOWN_RELEASES)} do not have it either.` : '';
    return {
      rule: 'api-mismatch',
      title: `${label} is not in this TensorRT`,
      explanation: `The TensorRT ${lacking} lack ${label}. Either they are older than the source needs, or the source is for a much older release, or the name is misspelt.${searched}`,
      advice: `Upgrade to the TensorRT that the source asks for, or ${MATCHING_SOURCE}. ${WHICH_ONE[lacking]}`,
    };
  }

  const where = `It is in ${nameReleases(having)}.`;
  const product: Product = anywhere(/TensorRT[-_]RTX/i) ? 'tensorrt-rtx' : 'tensorrt';
  const runs = runsOf(having.filter((release) => release.product === product));
  const latest = runs.at(-1);
  if (!latest) {
    const [has, lacks] = [productName(having[0]!.product), productName(product)];
    return {
      rule: 'other-product',
      title: `${label} is in ${has} only`,
      explanation: `These ${lacking} seem to be those of ${lacks}, which shares its file and class names with ${has}, but not ${label}. ${where}`,
      advice: `Build against ${has}, or leave the call out for ${lacks} (only TensorRT-RTX's headers define TRT_MAJOR_RTX).`,
    };
  }

  const next = KNOWN_RELEASES[KNOWN_RELEASES.indexOf(latest.at(-1)!) + 1];
  const removedIn = next?.product === product ? next : null;
  // A name that came and went is missing from old headers too, and only the log can tell which these are.
  const inUse = anywhere(/(?<!onnx[-_])TensorRT[-_\s](?:version:?\s*|v)?((?:[5-9]|1\d)\.\d+)/i)?.[1];
  const predatesIt = !!inUse && compareVersions(inUse, runs[0]![0]!.version) < 0;
  const successor = successorOf(owner, name, lacking === 'Python bindings');
  const replace = successor
    ? `Replace it with ${successor}.`
    : "Replace it as NVIDIA's migration guide says.";

  if (removedIn && !predatesIt) {
    return {
      rule: 'api-removed',
      title: `${label} has been removed from TensorRT`,
      explanation: `The TensorRT ${lacking} are newer than the source was written for: ${label} was removed, and ${releaseName(removedIn)} no longer has it. ${where}`,
      advice: `${replace} Or take a newer version of the source, or go back to ${releaseName(latest.at(-1)!)}.`,
    };
  }
  if (runs.length > 1 && !predatesIt) {
    return {
      rule: 'api-removed',
      title: `${label} is missing from some releases`,
      explanation: `${label} was removed and later brought back, and these ${lacking} are from a release in between. ${where}`,
      advice: `${replace} Or upgrade to ${releaseName(latest[0]!)} or later.`,
    };
  }
  return {
    rule: 'headers-too-old',
    title: `${label} needs a newer TensorRT`,
    explanation: `The TensorRT ${lacking} are older than the source needs: they lack ${label}. ${where}`,
    advice: `Upgrade to ${releaseName(latest[0]!)} or later${removedIn ? ` (up to ${latest.at(-1)!.version})` : ''}, or ${MATCHING_SOURCE}. ${WHICH_ONE[lacking]}`,
  };
}
