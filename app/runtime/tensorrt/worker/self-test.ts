/**
 * A parser from another release loads without complaint, and then crashes or refuses everything.
 * Trying it once on a trivial model keeps that from being blamed on a node of the user's.
 */
import type { Addon } from './addon.ts';

/** A protobuf field of under 128 bytes. Written by hand to keep the ONNX writer out of the worker's start-up. */
function field(number: number, ...parts: (string | readonly number[])[]): number[] {
  const bytes = parts.flatMap((part) => (typeof part === 'string' ? [...Buffer.from(part)] : part));
  return [(number << 3) | 2, bytes.length, ...bytes];
}

const integer = (number: number, value: number) => [number << 3, value];

/** `y = Relu(x)` on two floats, in opset 13. */
function reluModel(): Uint8Array {
  const twoFloats = field(2, field(1, integer(1, 1), field(2, field(1, integer(1, 2)))));
  const graph = field(
    7,
    field(1, field(1, 'x'), field(2, 'y'), field(4, 'Relu')),
    field(11, field(1, 'x'), twoFloats),
    field(12, field(1, 'y'), twoFloats),
  );
  return Uint8Array.from([...integer(1, 8), ...graph, ...field(8, integer(2, 13))]);
}

export function parserWorks(addon: Addon): boolean {
  const parser = new addon.Parser({ stronglyTyped: false });
  const works =
    parser.parse(reluModel(), '') &&
    parser.getNbErrors() === 0 &&
    parser.getLayerOutputTensor('node_of_y', 0)?.shape?.[0] === 2;
  addon.takeLastNode();
  parser.dispose();
  return works;
}
