/** Words for a run's figures, the same on the screen and on the terminal. */
import type { OutputComparison } from './contract.ts';
import { describeShape } from './profile.ts';

export function formatMilliseconds(milliseconds: number): string {
  const rounded = Number(milliseconds.toPrecision(3));
  return rounded < 0.1 ? `${Number((rounded * 1000).toPrecision(3))} µs` : `${rounded} ms`;
}

export function describeComparison(shape: readonly number[], comparison: OutputComparison | null): string {
  if (!comparison) return 'not compared';
  const { expectedShape, maxDifference, cosine } = comparison;
  if (expectedShape.join() !== shape.join())
    return `ONNX Runtime gives the shape ${describeShape(expectedShape)}`;
  if (maxDifference === null) return 'only one side holds a NaN or an infinity';
  if (maxDifference === 0) return 'equal';
  return `largest difference ${maxDifference.toExponential(1)}, cosine ${cosine.toFixed(6)}`;
}
