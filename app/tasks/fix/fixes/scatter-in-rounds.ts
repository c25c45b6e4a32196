/** A scatter that combines its updates, from scatters that only overwrite. */
import { decline } from '../../../model/edit/decline.ts';
import { loop } from '../../../model/edit/loop.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { plus, product, range, sequence } from '../../../model/edit/sizes.ts';
import { op, scalar, vector, type Size, type Value } from '../../../model/edit/value.ts';
import { isFloat } from '../../../model/onnx/data-type.ts';
import { loweringFix } from '../definition/fix.ts';

type Combine = (old: Value, update: Value) => Value;

const add: Combine = (old, update) => old.add(update);

const REDUCTIONS: ReadonlyMap<string, Combine> = new Map([
  ['add', add],
  ['mean', add],
  ['mul', (old, update) => old.mul(update)],
  ['max', (old, update) => old.atLeast(update)],
  ['min', (old, update) => old.atMost(update)],
]);

/** Both operators, seen as updates to the rows of a matrix, or to the elements of a vector. */
interface Rows {
  readonly count: Size;
  /** The shape of a row. Single elements get no axis: the builder fails on an open vector that becomes a column. */
  readonly row: readonly Size[];
  readonly updateCount: Size;
  /** The row that each update goes to, in any shape. */
  readonly targets: Value;
}

function fromStart(indices: Value, sizes: Size | Value): Value {
  const wide = indices.cast('int64');
  return wide.less(0).where(wide.add(sizes), wide);
}

function stridesOf(sizes: readonly Size[]): Size[] {
  return sizes.map((_, axis) => product(sizes.slice(axis + 1)));
}

function rowsOfScatterND(site: NodeSite): Rows {
  const [sizes, indices] = [site.input(0).sizes(), site.input(1)];
  const indexed = sizes.slice(0, indices.fixedSize(-1, 'the length of an index'));
  return {
    count: product(indexed),
    row: indexed.length < sizes.length ? [product(sizes.slice(indexed.length))] : [],
    updateCount: product(indices.sizes().slice(0, -1)),
    targets: fromStart(indices, vector(indexed))
      .mul(vector(stridesOf(indexed)))
      .reduce('Sum', [-1]),
  };
}

function rowsOfScatterElements(site: NodeSite): Rows {
  const [sizes, indices] = [site.input(0).sizes(), site.input(1)];
  const chosen = (site.int('axis', 0) + sizes.length) % sizes.length;
  const offsets = stridesOf(sizes).map((stride, axis) =>
    (axis === chosen
      ? fromStart(indices, sizes[axis]!)
      : range(indices.size(axis)).along(axis, sizes.length)
    ).mul(stride),
  );
  return {
    count: product(sizes),
    row: [],
    updateCount: product(indices.sizes()),
    targets: offsets.reduce(add),
  };
}

/**
 * In each round, every waiting update writes its own number to its row. Whichever number stays there is applied,
 * and the others wait. So there are as many rounds as the most updates that one row gets.
 */
function combined(data: Value, updates: Value, rows: Rows, combine: Combine): Value {
  const { count, updateCount } = rows;
  const numbers = range(updateCount).cast('int32');
  // Updates that have been applied go to one more row, which nothing reads.
  const nobody = scalar('int32', -1).expand([plus(count, 1)]);
  const [result] = loop(
    updateCount,
    [data, rows.targets.reshapeExactly([updateCount])],
    ([sofar, targets]) => {
      // TensorRT's ScatterElements takes no more updates than there are elements.
      const claims = op('ScatterND', [nobody, targets!.unsqueeze(1), numbers]);
      const winners = claims.slice(0, 0, count);
      const updated = combine(sofar!, updates.gather(0, winners.atLeast(0)));
      const waiting = claims.gather(0, targets!).equal(numbers).where(count, targets!);
      return {
        state: [
          winners
            .greater(-1)
            .unsqueeze(...sequence(rows.row.length, 1))
            .where(updated, sofar!),
          waiting,
        ],
        goesOn: waiting.less(count).cast('int32').reduce('Max').greater(0),
      };
    },
  );
  return result!;
}

function scatter(site: NodeSite, rowsOf: (site: NodeSite) => Rows): Value | Value[] | null {
  if (!site.node.attributes.some(({ name }) => name === 'reduction')) return null;
  const reduction = site.string('reduction');
  // Some releases refuse the attribute whatever its value.
  if (reduction === 'none') return site.copy(site.inputs, { attributes: { reduction: undefined } });
  const combine = REDUCTIONS.get(reduction) ?? decline(`it does not know the reduction ${reduction}`);
  const { dtype } = site.input(0);
  if (!isFloat(dtype) && !/^int(32|64)$/.test(dtype)) decline(`it does not handle ${dtype}`);
  const rows = rowsOf(site);
  const { count, row, updateCount } = rows;
  const updates = site.input(2).reshapeExactly([updateCount, ...row]);
  let result = combined(site.input(0).reshapeExactly([count, ...row]), updates, rows, combine);
  if (reduction === 'mean') {
    const thin = row.map(() => 1);
    const ones = (length: Size) =>
      scalar('int32', 1)
        .expand([length, ...thin])
        .withDims([null, ...thin]);
    const counts = combined(ones(count), ones(updateCount), rows, add).cast(dtype);
    // The mean of integers is rounded down, and Div rounds towards zero.
    result = (isFloat(dtype) ? result : result.less(0).where(result.sub(counts).add(1), result)).div(counts);
  }
  return result.reshapeExactly(site.input(0).sizes());
}

export const scatterInRounds = loweringFix(
  {
    id: 'scatter-in-rounds',
    title: 'Apply the updates in rounds',
    description:
      'TensorRT can only overwrite here, so a Loop applies one update to each element per round. Indices may repeat. The more often one repeats, the more rounds it takes.',
    label: 'exact',
  },
  {
    ScatterND: (site) => scatter(site, rowsOfScatterND),
    ScatterElements: (site) => scatter(site, rowsOfScatterElements),
  },
);
