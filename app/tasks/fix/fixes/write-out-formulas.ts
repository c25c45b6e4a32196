/** Operators, or forms of them, that are a short formula of others. */
import { decline } from '../../../model/edit/decline.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { range, sequence } from '../../../model/edit/sizes.ts';
import { op, type Value } from '../../../model/edit/value.ts';
import { isFloat } from '../../../model/onnx/data-type.ts';
import { loweringFix } from '../definition/fix.ts';
import { gelu, inFullPrecision } from '../lowerings/activations.ts';
import { expm1, log1p } from '../lowerings/near-zero.ts';

/** Past this size, the elimination takes too many nodes. */
const LARGEST_DETERMINANT = 4;

function swapLastAxes(x: Value): Value {
  return x.transpose([...sequence(x.rank - 2), x.rank - 1, x.rank - 2]);
}

/** Takes a vector for one row, since TensorRT mishandles a vector times a batch of matrices. */
function times(a: Value, b: Value): Value {
  return a.rank === 1 ? a.unsqueeze(0).matmul(b).squeeze(-2) : a.matmul(b);
}

function gemmOfAnyRank(site: NodeSite): Value | null {
  const [a, b, bias] = [site.input(0), site.input(1), site.inputs[2]];
  if (!a.dims || a.rank === 2) return null;
  const result = times(
    site.int('transA', 0) && a.rank > 1 ? swapLastAxes(a) : a,
    site.int('transB', 0) ? swapLastAxes(b) : b,
  ).mul(site.float('alpha', 1));
  const beta = site.float('beta', 1);
  return bias && beta ? result.add(bias.mul(beta)) : result;
}

/** Every group is computed for every token. Gathering the weights instead would copy them for each token. */
function groupedMatMul(site: NodeSite): Value {
  const [x, weights, groups, bias] = [site.input(0), site.input(1), site.input(2), site.inputs[3]];
  const products = x.matmul(site.int('transB', 0) ? swapLastAxes(weights) : weights);
  const biased = bias ? products.add(bias.unsqueeze(1)) : products;
  const rows = groups
    .cast('int64')
    .mul(x.size(0))
    .add(range(x.size(0)).unsqueeze(1));
  return op('Flatten', [biased], { axis: 2 }).gather(0, rows);
}

function geGlu(site: NodeSite): Value {
  const gate = gelu(site.input(0).cast('float32'), site.string('approximate', 'none'));
  return gate.mul(site.input(1).cast('float32')).cast(site.input(0).dtype);
}

/** The result takes the sign of the divisor. */
function flooredMod(site: NodeSite): Value | null {
  const [a, b] = [site.input(0), site.input(1)];
  if (!isFloat(a.dtype) || site.int('fmod', 0)) return null;
  const truncated = op('Mod', [a, b], { fmod: 1 });
  return truncated.mul(b.map('Sign')).less(0).where(truncated.add(b), truncated);
}

/** By elimination with the largest pivot. The expansion by minors cancels where the rows are nearly alike. */
function determinant(x: Value): Value {
  const size = x.fixedSize(-1, "the matrix's size");
  if (size > LARGEST_DETERMINANT) decline(`the matrix has more than ${LARGEST_DETERMINANT} rows`);
  const rows = sequence(size).map((row) => x.gather(-2, row));
  const pivots = sequence(size).map((step) => {
    const lead = (row: Value) => row.gather(-1, step).unsqueeze(-1);
    const below = sequence(size).slice(step + 1);
    for (const other of below) {
      const [top, row] = [rows[step]!, rows[other]!];
      const isLarger = lead(row).map('Abs').greater(lead(top).map('Abs'));
      // Negating one of two swapped rows keeps the determinant's sign.
      [rows[step], rows[other]] = [isLarger.where(row, top), isLarger.where(top.map('Neg'), row)];
    }
    const pivot = lead(rows[step]!);
    const divisor = pivot.equal(0).where(1, pivot);
    for (const other of below)
      rows[other] = rows[other]!.sub(rows[step]!.mul(lead(rows[other]!).div(divisor)));
    return pivot;
  });
  return pivots.reduce((product, pivot) => product.mul(pivot)).squeeze(-1);
}

/** PyTorch's any and all. */
function reducedTruth(site: NodeSite): Value | null {
  if (site.input(0).dtype !== 'bool') return null;
  const [result] = site.copy(site.inputs.with(0, site.input(0).cast('int32')), { dtype: () => 'int32' });
  return result!.greater(0);
}

function tensorScatter(site: NodeSite): Value | null {
  const [cache, update, starts] = [site.input(0), site.input(1), site.inputs[2]];
  const isCircular = site.string('mode', 'linear') === 'circular';
  if (!isCircular && cache.rank === 4) return null;
  const axis = site.int('axis', -2);
  const places = range(update.size(axis))
    .along(axis, cache.rank)
    .add(starts?.along(0, cache.rank) ?? 0);
  const wrapped = isCircular ? places.sub(places.div(cache.size(axis)).mul(cache.size(axis))) : places;
  return op('ScatterElements', [cache, wrapped.expand(update.shape()), update], { axis });
}

export const writeOutFormulas = loweringFix(
  {
    id: 'write-out-formulas',
    title: 'Write the formula out',
    description:
      'For Log1p, Expm1, GeGLU, GroupedMatMul and small determinants. Also for the forms of Gemm, MatMul, Mod, ReduceMax, ReduceMin and TensorScatter that TensorRT lacks.',
    label: 'exact',
  },
  {
    Log1p: (site) => inFullPrecision(site.input(0), log1p),
    Expm1: (site) => inFullPrecision(site.input(0), expm1),
    GeGLU: geGlu,
    Gemm: gemmOfAnyRank,
    MatMul: ({ inputs: [a, b] }) => (a?.dims?.length === 1 && b?.dims && b.rank > 2 ? times(a, b) : null),
    GroupedMatMul: groupedMatMul,
    Mod: flooredMod,
    Det: (site) => inFullPrecision(site.input(0), determinant),
    ReduceMax: reducedTruth,
    ReduceMin: reducedTruth,
    TensorScatter: tensorScatter,
  },
);
