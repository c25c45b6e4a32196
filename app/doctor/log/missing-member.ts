/** Works out which way the headers and the source disagree when a name of TensorRT's API is not found. */
import { compareVersions, productName, type Product } from '../../tensorrt/installation.ts';
import { addedIn, removedIn } from './api-history.ts';
import type { HeaderSet } from './header-search.ts';
import type { Diagnosis, LogMatch } from './log-rule.ts';

export interface MissingName {
  /** Null for a name in the namespace itself. */
  readonly owner: string | null;
  readonly name: string;
  /** As the log wrote it. */
  readonly label: string;
  /** What lacks the name: "headers", or "Python bindings". */
  readonly lacking: string;
}

const list = new Intl.ListFormat('en');
const shortVersion = ({ release }: HeaderSet) => release.version.split('.').slice(0, 2).join('.');

/** "TensorRT 10.16 and 11.4, and TensorRT-RTX 1.3 to 1.7" */
function nameReleases(sets: readonly HeaderSet[]): string {
  const ofProduct = (product: Product) => {
    const versions = [...new Set(sets.filter((set) => set.release.product === product).map(shortVersion))];
    return versions.length > 0 ? [`${productName(product)} ${list.format(versions)}`] : [];
  };
  return [...ofProduct('tensorrt'), ...ofProduct('tensorrt-rtx')].join('; ');
}

const isStandard = (set: HeaderSet) => set.release.product === 'tensorrt';

const WHICH_HEADERS =
  'Check which NvInferVersion.h the compiler finds first, since an older copy in /usr/include or in CUDA\'s include folder hides a newer one; "trtscope doctor" lists them.';

export function explainMissingName(missing: MissingName, { headers, anywhere }: LogMatch): Diagnosis {
  const { owner, name, label, lacking } = missing;
  const having = headers().filter((set) => set.find(owner, name));
  const without = headers().filter((set) => !set.find(owner, name));
  const evidence =
    (having.length > 0 ? ` The headers of these releases have it: ${nameReleases(having)}.` : '') +
    (without.length > 0 ? ` The headers of these do not: ${nameReleases(without)}.` : '');
  const inUse = anywhere(/TensorRT[-_\s](?:version:?\s*|v)?(?<version>(?:[5-9]|1\d)\.\d+)/i)?.groups?.version;
  const usesRtx = !!anywhere(/TensorRT[-_]RTX/i);

  const older = (fact: string, wanted: string): Diagnosis => ({
    rule: 'headers-too-old',
    title: `${label} needs a newer TensorRT`,
    explanation: `The TensorRT ${lacking} are older than the source needs: they lack ${label}${fact}.${evidence}`,
    advice:
      `Upgrade to ${wanted}, or use the version of the source that was written for your TensorRT (onnx-tensorrt has a branch for each release, ` +
      `and each ONNX Runtime release names the TensorRT that it needs). ${lacking === 'headers' ? WHICH_HEADERS : ''}`.trim(),
  });
  const newer = (fact: string, change: string): Diagnosis => ({
    rule: 'api-removed',
    title: `${label} has been removed from TensorRT`,
    explanation: `The TensorRT ${lacking} are newer than the source was written for: ${label} ${fact}.${evidence}`,
    advice: `${change} Or take a newer version of the source, or go back to a TensorRT that still has it.`,
  });

  const standardHaving = having.filter(isStandard);
  const rtxHaving = having.filter((set) => !isStandard(set));
  const otherProduct = usesRtx
    ? standardHaving.length > 0 && rtxHaving.length === 0 && without.some((set) => !isStandard(set))
    : rtxHaving.length > 0 &&
      standardHaving.length === 0 &&
      without.some(isStandard) &&
      without.every(isStandard);
  const removal = removedIn(owner, name);
  const added = addedIn(owner, name);
  // A name that came and went is missing from old headers too, and only the log can tell which these are.
  const predatesIt = !!inUse && compareVersions(inUse, added ?? '0') < 0;

  if (otherProduct && (usesRtx || !removal)) {
    const [has, lacks] = usesRtx ? ['TensorRT', 'TensorRT-RTX'] : ['TensorRT-RTX', 'TensorRT'];
    return {
      rule: 'other-product',
      title: `${label} is in ${has} only`,
      explanation: `${label} belongs to ${has}, and these ${lacking} are those of ${lacks}. The two share file and class names, but not all of their API.${evidence}`,
      advice: `Build against ${has}, or leave the call out for ${lacks} (only TensorRT-RTX's headers define TRT_MAJOR_RTX).`,
    };
  }
  if (removal && !predatesIt) {
    return newer(`was removed in TensorRT ${removal.release}`, `Replace it with ${removal.successor}.`);
  }
  if (added) return older(`, which came with TensorRT ${added}`, `TensorRT ${added} or later`);

  const relevant = usesRtx || standardHaving.length === 0 ? rtxHaving : standardHaving;
  const [first, last] = [relevant[0], relevant.at(-1)];
  if (first && last) {
    const { product, version } = last.release;
    const dropped = without.find(
      (set) => set.release.product === product && compareVersions(set.release.version, version) > 0,
    );
    if (!dropped || (inUse && !usesRtx && compareVersions(inUse, shortVersion(last)) < 0)) {
      return older('', `a release that has it, such as ${nameReleases([first])}`);
    }
    const note = last.find(owner, name)?.deprecation;
    const change = note
      ? `The header of ${nameReleases([last])} says of it: "${note}"`
      : "Replace it as NVIDIA's migration guide says.";
    return newer(`is gone from ${nameReleases([dropped])}`, change);
  }
  return {
    rule: 'api-mismatch',
    title: `${label} is not in this TensorRT`,
    explanation:
      `The source was written for another release of TensorRT than these ${lacking}, which lack ${label}. ` +
      `Either the ${lacking} are older than the source needs, or the name has since been removed, or it is misspelt.${evidence}`,
    advice: `Look up which TensorRT the source asks for, and build against that release; or use the branch of the source that matches yours. ${WHICH_HEADERS}`,
  };
}
