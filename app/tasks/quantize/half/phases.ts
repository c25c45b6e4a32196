/** A vocoder adds up frequencies to a phase. Any error in them grows with the length, which no sample can show. */
import { tensorsRead, type ModelIndex, type NodeEntry } from '../../../model/onnx/model-index.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';
import { constantValues } from '../../../model/shapes/types/inferred-type.ts';
import type { Choices } from '../job/job.ts';
import { flowOf } from './flow.ts';

const REASON = 'Its result is added up to the phase of a sine, where an error grows with the length.';

/** FP32 for every node that such a sum follows from, whatever the target. */
export function pinsBeforePhases(index: ModelIndex): Choices {
  const flow = flowOf(index);
  const { types } = inferShapes(index);
  const isDynamic = ({ inputs: [values, axis] }: NodeEntry) => {
    const [along] = constantValues(types[axis!]!) ?? [];
    return along === undefined || typeof types[values!]!.shape?.at(along) !== 'number';
  };
  const angles = flow.leadingTo(
    ({ node }) => node.op === 'Sin' || node.op === 'Cos',
    (entry) => flow.roleOf(entry) !== 'layer',
  );
  const before = new Set(
    flow.order.filter(
      (entry) =>
        entry.node.op === 'CumSum' &&
        flow.isSingle(entry.outputs[0]!) &&
        isDynamic(entry) &&
        angles.has(entry),
    ),
  );
  // A Set's iterator also visits what is added on the way.
  for (const entry of before) {
    for (const id of tensorsRead(entry).filter((each) => flow.isSingle(each))) {
      const source = flow.producerOf(id);
      if (source) before.add(source);
    }
  }
  return new Map(Array.from(before, ({ node }) => [node.name, { precision: 'fp32', reason: REASON }]));
}
