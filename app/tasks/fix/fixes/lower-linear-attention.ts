import { decline } from '../../../model/edit/decline.ts';
import { loop } from '../../../model/edit/loop.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { range } from '../../../model/edit/sizes.ts';
import { scalar, type Value } from '../../../model/edit/value.ts';
import { loweringFix } from '../definition/fix.ts';

function linearAttention(site: NodeSite): Value[] {
  const [query, , , past, decay, beta] = site.inputs;
  const [batch, length] = [site.input(0).size(0), site.input(0).size(1)];
  const [queryHeads, keyHeads] = [site.int('q_num_heads'), site.int('kv_num_heads')];
  const heads = site.int('v_num_heads', 0) || keyHeads;
  const widthOf = (position: number) => site.input(position).fixedSize(2, 'the width of the heads');
  const [keyWidth, valueWidth] = [widthOf(1) / keyHeads, widthOf(2) / heads];
  const rule = site.string('update_rule', 'gated_delta');
  if (rule.startsWith('gated') !== !!decay || rule.endsWith('delta') !== !!beta)
    decline(`its inputs do not fit the update rule ${rule}`);

  /** [time, batch, head, rows, columns], with each head repeated for the state heads that share it. */
  const byToken = (x: Value, ownHeads: number, rows: number, columns: number) => {
    const split = x.cast('float32').reshape([0, 0, ownHeads, rows, columns]).transpose([1, 0, 2, 3, 4]);
    return ownHeads === heads ? split : split.gather(2, range(heads).div(heads / ownHeads));
  };
  const scale = site.float('scale', 0) || 1 / Math.sqrt(keyWidth);
  const queries = byToken(query!, keyHeads, queryHeads / keyHeads, keyWidth).mul(scale);
  const keys = byToken(site.input(1), keyHeads, keyWidth, 1);
  const values = byToken(site.input(2), heads, 1, valueWidth);
  const gates = decay && byToken(decay, heads, widthOf(4) / heads, 1).map('Exp');
  const rates = beta && byToken(beta, widthOf(5), 1, 1);

  const sizes = [batch, heads, keyWidth, valueWidth];
  const dims = sizes.map((size) => (typeof size === 'number' ? size : null));
  const start = (past?.cast('float32') ?? scalar('float32', 0).expand(sizes)).withDims(dims);
  const [last, results, states] = loop(length, [start], ([state], token) => {
    const key = keys.gather(0, token);
    const decayed = gates ? state!.mul(gates.gather(0, token)) : state!;
    let update = values.gather(0, token);
    if (rates) update = update.sub(decayed.mul(key).reduce('Sum', [2], true)).mul(rates.gather(0, token));
    const next = decayed.add(key.mul(update)).withDims(dims);
    const result = queries
      .gather(0, token)
      .matmul(next)
      .withDims(dims.with(2, queryHeads / keyHeads));
    return { state: [next], rows: site.outputs[2] ? [result, next] : [result] };
  });
  const stateType = (past ?? query!).dtype;
  const width = ((heads * queryHeads) / keyHeads) * valueWidth;
  return [
    results!.transpose([1, 0, 2, 3, 4]).reshape([0, 0, width]).cast(query!.dtype),
    last!.cast(stateType),
    ...(states ? [states.transpose([1, 0, 2, 3, 4]).cast(stateType)] : []),
  ];
}

export const lowerLinearAttention = loweringFix(
  {
    id: 'lower-linear-attention',
    title: 'Run the linear attention as a loop',
    description:
      'Updates the state token by token, in FP32. That suits decoding. A long prompt takes one turn of the loop for each token.',
    label: 'exact',
  },
  { LinearAttention: linearAttention },
);
