/** A Loop as an expression. What its turns have in common is computed once, before it. */
import { memoize } from '../../base/per-owner.ts';
import { scalar, Value, vector, type Call, type Size } from './value.ts';

export interface Turn {
  /** For the next turn. Each keeps its type and its shape. */
  readonly state: readonly Value[];
  /** A single truth value. Without it, the loop makes all its turns. */
  readonly goesOn?: Value;
  /** Stacked along a new first axis. */
  readonly rows?: readonly Value[];
}

/** Gives the last state, and then the stacked rows. `turn` is an INT64 scalar that counts from 0. */
export function loop(
  mostTurns: Size,
  initial: readonly Value[],
  step: (state: Value[], turn: Value) => Turn,
): Value[] {
  const turns = mostTurns instanceof Value ? vector([mostTurns]).squeeze(0) : scalar('int64', mostTurns);
  const inputs = [turns.withDims([]), scalar('bool', 1), ...initial];
  const start: Call = { op: 'Loop', inputs: [], attributes: {}, outputCount: inputs.length };
  const given = resultsOf(start, inputs);
  const { state, goesOn = given[1]!, rows = [] } = step(given.slice(2), given[0]!);
  const next = state.map((value, at) => value.withDims(initial[at]!.dims));
  const body = { start, inputs: given, outputs: [goesOn.withDims([]), ...next, ...rows] };
  const count = typeof mostTurns === 'number' ? mostTurns : null;
  const results = [...next, ...rows.map((row) => row.withDims(row.dims && [count, ...row.dims]))];
  return resultsOf({ op: 'Loop', inputs, attributes: {}, outputCount: results.length, body }, results);
}

function resultsOf(call: Call, like: readonly Value[]): Value[] {
  return like.map(({ dtype, dims }, position) => new Value({ kind: 'result', call, position }, dtype, dims));
}

/** Tells whether a value is computed from the results of `origin`. */
export function dependenceOn(origin: Call): (value: Value | undefined) => boolean {
  const follows = (value: Value | undefined) => value?.source.kind === 'result' && reads(value.source.call);
  const reads: (call: Call) => boolean = memoize(
    (call: Call) => call === origin || [...call.inputs, ...(call.body?.outputs ?? [])].some(follows),
  );
  return follows;
}
