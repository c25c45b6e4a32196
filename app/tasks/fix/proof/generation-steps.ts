/** Inputs for a language model with a cache. The lengths of one call must agree, which other made-up inputs would not. */
import { makeTensor } from '../../../model/onnx/make.ts';
import { indexModel, MAIN_SCOPE } from '../../../model/onnx/model-index.ts';
import type { Model, Tensor } from '../../../model/onnx/model.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { formatExpr } from '../../../model/shapes/expr/format.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';
import { wholeOrNull } from '../../../model/shapes/types/operator-call.ts';
import { seededInputs } from '../../../runtime/data/seeded-inputs.ts';
import { INPUT } from '../lowerings/key-value-cache.ts';

/** A first prompt, the next token, and more of a prompt in a buffer with room to spare. */
const STEPS = [
  { batch: 2, fresh: 7, old: 0, room: 0 },
  { batch: 2, fresh: 1, old: 9, room: 9 },
  { batch: 1, fresh: 3, old: 8, room: 16 },
];

/** Empty for any other model. */
export function generationSteps(model: Model): Tensor[][] {
  const index = indexModel(model);
  const inputs = index.nodes.find(
    ({ node, scope }) => scope === MAIN_SCOPE && operatorKey(node) === 'com.microsoft.GroupQueryAttention',
  )?.inputs;
  if (!inputs) return [];
  const typeOf = (position: number) => inferShapes(index).types[inputs[position] ?? -1];
  const nameOf = (position: number) => index.tensors[inputs[position] ?? -1]?.name;
  const [batch, fresh] = typeOf(0)?.shape ?? [];
  const room = typeOf(INPUT.pastKey)?.shape?.[2] ?? 0;
  const total = wholeOrNull(typeOf(INPUT.totalLength)?.values?.[0] ?? null);
  return STEPS.map((step, seed) => {
    const count = typeof fresh === 'number' ? fresh : step.fresh;
    const length = count + (typeof room === 'number' ? Math.min(step.old, room) : step.old);
    const sizes = [step.batch, count, step.room, length];
    const dimensions = new Map(
      [batch, fresh, room, total].flatMap((size, at) =>
        size ? [[formatExpr(size), sizes[at]!] as const] : [],
      ),
    );
    const values = new Map([
      [nameOf(INPUT.lastPositions), length - 1],
      [nameOf(INPUT.totalLength), length],
    ]);
    return seededInputs(model, { dimensions, seed }).map((input) =>
      values.has(input.name)
        ? makeTensor(input.name, input.dtype, input.dims, values.get(input.name))
        : input,
    );
  });
}
