/** A decoder that takes several tokens at once can be run on a first prompt, with nothing in its cache. */
import { intAttribute } from '../../model/onnx/attributes.ts';
import type { ModelIndex, NodeEntry, TensorId } from '../../model/onnx/model-index.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import type { SizeLimits } from '../profiles/size-limits.ts';
import type { Sizes } from '../profiles/size-search.ts';

/** The names of a decoder's cached length, and of that length with the new tokens. */
const PAST = /^past(_\w*(seq|len)\w*)?$/i;
export const TOTAL = /^total(_seq|$)|^past\w* \+/i;

/** The dimensions that are 0 in a first prompt. None for a model that takes no such prompt. */
export function cacheLengths(index: ModelIndex, limits: SizeLimits): ReadonlySet<string> {
  const dimensions = limits.dimensions.filter(({ kind }) => kind === 'dimension');
  const cached = new Set(
    dimensions.flatMap(({ name, places }) =>
      PAST.test(name) || places.every((place) => isCacheLength(index, place)) ? name : [],
    ),
  );
  const hasPrompt = dimensions.some(
    ({ name, role }) => role === 'tokens' && !cached.has(name) && !TOTAL.test(name),
  );
  return hasPrompt ? cached : new Set();
}

/** The first prompt that reaches as far as a step with these sizes does. The `cached` lengths are left out. */
export function asFirstPrompt(limits: SizeLimits, cached: ReadonlySet<string>, step: Sizes): Sizes {
  if (!cached.size) return step;
  const dimensions = limits.dimensions.filter(({ kind }) => kind === 'dimension');
  const totals = dimensions.filter(({ name }) => TOTAL.test(name)).map(({ name }) => name);
  const past = Math.max(...Array.from(cached, (name) => step.get(name) ?? 0));
  // The longest prompt and the longest cache need not be reached together.
  const most = Math.min(...totals.map((name) => step.get(name) ?? Infinity));
  const sizes = new Map([...step].filter(([name]) => !cached.has(name) && !totals.includes(name)));
  for (const { name, role } of dimensions) {
    if (role !== 'tokens' || !sizes.has(name) || totals.includes(name) || /encoder/i.test(name)) continue;
    const length = Math.min(sizes.get(name)! + past, most);
    for (const each of [name, ...totals]) sizes.set(each, length);
  }
  return sizes;
}

/** The axis of a cache along which the model appends to it. */
function isCacheLength(
  index: ModelIndex,
  { tensor, position }: { tensor: TensorId; position: number },
): boolean {
  const { name, readers } = index.tensors[tensor]!;
  const rank = inferShapes(index).types[tensor]!.shape?.length ?? 0;
  const appendsAlong = ({ node }: NodeEntry) =>
    node.op === 'GroupQueryAttention'
      ? position === 2
      : node.op === 'Concat' && (intAttribute(node, 'axis')! + rank) % rank === position;
  return /past|cache|kv/i.test(name) && readers.some((id) => appendsAlong(index.nodes[id]!));
}
