/** What to change when an engine misses a budget that the CPU held. */
import { formatCount } from '../../base/counts.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import { formatError } from '../../runtime/measure/format-error.ts';
import type { NodePrecision, Override, QuantizeReport } from '../quantize/result/contract.ts';
import { INFINITE_ERROR, type Culprit } from '../run/values/contract.ts';
import type { BackOff } from './contract.ts';

export interface Retreat {
  readonly backOff: BackOff;
  /** For the next conversion. */
  readonly overrides: readonly Override[];
  readonly maxError: number;
}

/** Up to this many budgets, the error is taken for rounding that adds up, which has no one place. */
const NEAR_MISS = 2;
/** The next engine's kernels may round a little worse again. */
const RESERVE = 0.9;

/** Holds the CPU to so much less that the engine should meet the budget. Null when the error is too large for that. */
export function tighten(error: number, budget: number, conversion: QuantizeReport): Retreat | null {
  if (error <= budget || error > NEAR_MISS * budget || !conversion.error) return null;
  const maxError = (Math.min(conversion.error, conversion.maxError) * RESERVE * budget) / error;
  const explanation = `The engine's error was ${formatError(error)}, and the CPU's ${formatError(conversion.error)}. So the conversion was held to ${formatError(maxError)}.`;
  return { backOff: { error, nodes: [], explanation }, overrides: [], maxError };
}

/** Gives more bits to the nodes where the engine's error starts. Null when they have all that there are. */
export function widen(
  error: number,
  culprit: Culprit,
  reference: Model,
  conversion: QuantizeReport,
  earlier: readonly BackOff[],
): Retreat | null {
  const index = indexModel(reference);
  const inside = new Set([culprit.tensor, ...(culprit.inside ?? [])]);
  const lowered = conversion.nodes.filter(({ precision }) => precision !== null && precision !== 'fp32');
  const there = lowered.filter(
    ({ name, original, callers }) =>
      name === culprit.place.node.name ||
      (!callers.length && index.nodes[original]!.node.outputs.some((output) => inside.has(output))),
  );
  if (!there.length) return null;

  // A network repeats its blocks, and a faulty kernel with them. A search for each would take many builds.
  const isBroken = error === INFINITE_ERROR;
  const kinds = new Set(there.map(kindOf));
  const hasRecurred = earlier.some(({ nodes }) =>
    conversion.nodes.some((node) => nodes.includes(node.name) && kinds.has(kindOf(node))),
  );
  const chosen = isBroken || hasRecurred ? lowered.filter((node) => kinds.has(kindOf(node))) : there;
  const fault = isBroken ? 'gave a NaN or an infinity' : `had an error of ${formatError(error)}`;
  const place = culprit.referencePlace.node.name || there[0]!.name;
  const reason = `The engine ${fault}, which started at ${place}.`;
  const overrides = chosen.map(({ name, precision }): Override => {
    const hasSixteenBits = precision === 'fp16' || precision === 'bf16';
    return { node: name, precision: isBroken || hasSixteenBits ? 'fp32' : 'fp16', reason };
  });
  const where = chosen.length > there.length ? 'there and in the blocks like it' : 'there';
  const explanation = `${reason} So ${formatCount(chosen.length, 'node')} ${where} got more bits.`;
  const backOff = { error, nodes: chosen.map(({ name }) => name), explanation };
  return { backOff, overrides, maxError: conversion.maxError };
}

/** The same for `/layer.0/attention/Softmax` and `/layer.7/attention/Softmax`, but not for `Mul_1` and `Mul_2` in them. */
function kindOf({ op, name }: NodePrecision): string {
  const inBlocks = name.replace(/\d+(?=.*\/)/g, '#');
  return `${op} ${inBlocks === name ? name.replace(/\d+/g, '#') : inBlocks}`;
}
