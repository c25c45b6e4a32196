/**
 * What opsets 28 and 29 add, in operators of opset 27. These are the references of proofs. So each follows the words
 * of ONNX's specification, whatever that costs, and shares no code with a fix.
 */
import type { Results } from '../../model/edit/graph-editor.ts';
import type { NodeSite } from '../../model/edit/node-site.ts';
import { range } from '../../model/edit/sizes.ts';
import { op, scalar, type Value } from '../../model/edit/value.ts';
import { bitsPerElement, isFloat } from '../../model/onnx/data-type.ts';

/** Null for a node that ONNX Runtime computes rightly as it is. */
type Definition = (site: NodeSite) => Results | null;

function inDoubles(site: NodeSite, compute: (a: Value, b: Value) => Value): Value {
  const [a, b] = site.inputs.map((input) => input?.cast('float64'));
  return compute(a!, b!).cast(site.input(0).dtype);
}

function geGlu(site: NodeSite): Value {
  const [gate, linear] = [site.input(0).cast('float32'), site.input(1).cast('float32')];
  return gate.map('Gelu', site.attributes('approximate')).mul(linear).cast(site.input(0).dtype);
}

function gemm(site: NodeSite): Value | null {
  const [a, b, bias, beta] = [site.input(0), site.input(1), site.inputs[2], site.float('beta', 1)];
  if (a.dims?.length === 2) return bias && beta === 0 ? site.copy([a, b])[0]! : null;
  const left = a.rank === 1 ? 'k' : site.int('transA', 0) ? '...km' : '...mk';
  const equation = `${left},${site.int('transB', 0) ? 'nk' : 'kn'}->${left.replace('k', '')}n`;
  const product = op('Einsum', [a, b], { equation }).mul(site.float('alpha', 1));
  return bias && beta !== 0 ? product.add(bias.mul(beta)) : product;
}

function groupedMatMul(site: NodeSite): Value {
  const [x, weights, , bias] = site.inputs;
  const wide = x!.dtype === 'float64' ? 'float64' : 'float32';
  const chosen = (table: Value) => table.gather(0, site.input(2)).cast(wide);
  const equation = `mk,${site.int('transB', 0) ? 'msnk' : 'mskn'}->msn`;
  const product = op('Einsum', [x!.cast(wide), chosen(weights!)], { equation });
  return (bias ? product.add(chosen(bias)) : product).cast(x!.dtype);
}

function scatter(site: NodeSite): Value | null {
  const [data, indices, updates] = [site.input(0), site.input(1).cast('int64'), site.input(2)];
  if (site.string('reduction', 'none') !== 'mean')
    return indices === site.input(1) ? null : site.copy([data, indices, updates])[0]!;
  const sum = (old: Value, added: Value) =>
    op(site.node.op, [old, indices, added], { ...site.attributes('axis'), reduction: 'add' });
  const ones = (like: Value) => scalar('float64', 1).expand(like.shape());
  const mean = sum(data.cast('float64'), updates.cast('float64')).div(sum(ones(data), ones(updates)));
  return (isFloat(data.dtype) ? mean : mean.map('Floor')).cast(data.dtype);
}

/** ONNX Runtime shifts only unsigned numbers, and only by less than their width. */
function bitShift(site: NodeSite): Value {
  const { dtype } = site.input(0);
  const [x, amounts] = [site.input(0).cast('int64'), site.input(1).cast('int64')];
  const fits = amounts.greater(-1).and(amounts.less(bitsPerElement(dtype)));
  const shifted = (bits: Value) => {
    const operands = [bits, fits.where(amounts, 0)].map((operand) => operand.cast('uint64'));
    return fits.where(op('BitShift', operands, site.attributes('direction')).cast('int64'), 0);
  };
  if (dtype.startsWith('uint') || site.string('direction') === 'LEFT') return shifted(x).cast(dtype);
  return x
    .less(0)
    .where(shifted(x.map('BitwiseNot')).map('BitwiseNot'), shifted(x))
    .cast(dtype);
}

/** With more heads of values than of keys, each head of the queries and keys is repeated. */
function linearAttention(site: NodeSite): Value[] | null {
  if (!site.node.attributes.some(({ name }) => name === 'v_num_heads')) return null;
  const [heads, keyHeads] = [site.int('v_num_heads'), site.int('kv_num_heads')];
  if (heads === 0) return site.copy(site.inputs, { attributes: { v_num_heads: undefined } });
  const repeated = (x: Value) =>
    x
      .reshape([0, 0, keyHeads, -1])
      .gather(2, range(heads).div(heads / keyHeads))
      .reshape([0, 0, -1]);
  return site.copy([repeated(site.input(0)), repeated(site.input(1)), ...site.inputs.slice(2)], {
    attributes: { v_num_heads: undefined, q_num_heads: heads, kv_num_heads: heads },
  });
}

export const DEFINITIONS: Readonly<Record<string, Definition>> = {
  Log1p: (site) => inDoubles(site, (x) => x.add(1).map('Log')),
  Expm1: (site) => inDoubles(site, (x) => x.map('Exp').sub(1)),
  LogCumSumExp: (site) =>
    inDoubles(site, (x) => op('CumSum', [x.map('Exp'), scalar('int64', site.int('axis', 0))]).map('Log')),
  Mod: (site) =>
    isFloat(site.input(0).dtype) && !site.int('fmod', 0)
      ? inDoubles(site, (a, b) => a.sub(a.div(b).map('Floor').mul(b)))
      : null,
  GeGLU: geGlu,
  Gemm: gemm,
  GroupedMatMul: groupedMatMul,
  GatherND: (site) =>
    site.input(1).dtype === 'int32' ? site.copy([site.input(0), site.input(1).cast('int64')]) : null,
  ScatterND: scatter,
  ScatterElements: scatter,
  BitShift: bitShift,
  LinearAttention: linearAttention,
};
