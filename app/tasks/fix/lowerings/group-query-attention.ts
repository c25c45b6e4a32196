/** The attention of ONNX Runtime's language models: several query heads share each key head, and the cache is kept within. */
import { decline } from '../../../model/edit/decline.ts';
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { concat, scalar, type Value } from '../../../model/edit/value.ts';
import type { Lowering } from '../definition/fix.ts';
import { blocking, joinHeads, scaledScores, softCapped, splitHeads } from './attention-steps.ts';
import { cacheLayoutOf, INPUT, pinHeadSize, type CacheLayout } from './key-value-cache.ts';
import { rmsNormalisation } from './normalisation.ts';
import { rotated } from './rotary.ts';

function declineOptions(site: NodeSite): void {
  if (['k_quant_type', 'v_quant_type'].some((name) => site.string(name, 'NONE') !== 'NONE'))
    decline('it does not handle a quantised cache');
  if (site.int('sliding_window_cache', 0)) decline('it does not handle a cache that drops old tokens');
  if (site.inputs[INPUT.queryLengths]) decline('it does not handle padded chunks (query_seqlens)');
}

/** Queries, keys and values as [batch, heads, sequence, size]. The first input may hold all three. */
function projections(site: NodeSite): { parts: Value[]; size: number } {
  const [heads, keyHeads] = [site.int('num_heads'), site.int('kv_num_heads')];
  const counts = [heads, keyHeads, keyHeads];
  const [first, isPacked] = [site.input(0), !site.inputs[1]];
  const size = first.fixedSize(2, 'the hidden size') / (isPacked ? heads + 2 * keyHeads : heads);
  const parts = counts.map((count, position) => {
    const start = size * (position && heads + (position - 1) * keyHeads);
    const flat = isPacked ? first.slice(2, start, start + count * size) : site.input(position);
    return splitHeads(flat.withDims([null, null, count * size]), count);
  });
  return { parts, size };
}

/** A query or a key, normalised and turned where the node says so. */
function prepared(site: NodeSite, x: Value, size: number, role: 'q' | 'k', layout: CacheLayout): Value {
  const scale = site.inputs[role === 'q' ? INPUT.queryNorm : INPUT.keyNorm];
  const epsilon = site.float(`${role}_norm_epsilon`, site.float('qk_norm_epsilon', 1e-6));
  const normal = scale ? rmsNormalisation(x, { axis: -1, epsilon, scale }).y.withDims(x.dims) : x;
  return layout.angles ? rotated(normal, size, layout.angles, !!site.int('rotary_interleaved', 0)) : normal;
}

/** A sink is one more score for each head, which takes its share of the weight and has no value. */
function softmax(site: NodeSite, scores: Value): Value {
  const sink =
    site.inputs[INPUT.headSink]?.along(1, 4) ??
    (site.int('smooth_softmax', 0) === 1 && scalar(scores.dtype, 0));
  if (!sink) return scores.map('Softmax', { axis: -1 });
  const column = sink.expand(scores.slice(3, 0, 1).shape());
  return concat(3, [column, scores]).map('Softmax', { axis: -1 }).slice(3, 1);
}

export const groupQueryAttention: Lowering = (site: NodeSite, edit: GraphEditor) => {
  declineOptions(site);
  const { parts, size } = projections(site);
  const layout = cacheLayoutOf(site, edit);
  const [heads, keyHeads] = [site.int('num_heads'), site.int('kv_num_heads')];
  const query = prepared(site, parts[0]!, size, 'q', layout);
  const key = layout.updated(site.inputs[INPUT.pastKey], prepared(site, parts[1]!, size, 'k', layout));
  const value = layout.updated(site.inputs[INPUT.pastValue], parts[2]!);
  const perQueryHead = (x: Value) =>
    heads === keyHeads
      ? x
      : x
          .unsqueeze(2)
          .expand([1, 1, heads / keyHeads, 1, 1])
          .reshape([0, heads, -1, size]);

  const scores = scaledScores(query, perQueryHead(key), site.float('scale', 0));
  const bias = site.inputs[INPUT.bias];
  const masked = softCapped(scores, site.float('softcap', 0))
    .add(bias ? layout.overCache(bias) : 0)
    .add(blocking(layout.hidden, query.dtype, -Infinity));
  const result = joinHeads(softmax(site, masked).matmul(perQueryHead(value)), heads * size);
  if (edit.isUsed(site.entry.outputs[3])) decline('it does not give the scores as an output');
  pinHeadSize(site, edit, size);
  return [result, key, value];
};
