/** A vocoder adds up frequencies to a phase. Any error in them grows with the length, which no sample can show. */
import { ancestry } from '../../../model/onnx/ancestry.ts';
import type { ModelIndex, NodeEntry, TensorId } from '../../../model/onnx/model-index.ts';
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
  const sums = flow.order.filter(
    (entry) =>
      entry.node.op === 'CumSum' && flow.isSingle(entry.outputs[0]!) && isDynamic(entry) && angles.has(entry),
  );
  const isSingle = (id: TensorId) => flow.isSingle(id);
  const before = [
    ...ancestry(
      index,
      sums.map(({ outputs }) => outputs[0]!),
      isSingle,
    ),
  ]
    .filter(isSingle)
    .flatMap((id) => flow.producerOf(id) ?? []);
  return new Map(before.map(({ node }) => [node.name, { precision: 'fp32', reason: REASON }]));
}
