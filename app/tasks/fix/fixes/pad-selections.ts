/** Gives every tensor behind NonZero, Compress and NonMaxSuppression a fixed size and a count. */
import { decline, Declined } from '../../../model/edit/decline.ts';
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import { withLengthNotes, type PaddedOutput } from '../../../model/onnx/length-notes.ts';
import { tensorInfo } from '../../../model/onnx/make.ts';
import { MAIN_SCOPE, NO_TENSOR, type NodeEntry } from '../../../model/onnx/model-index.ts';
import type { Model } from '../../../model/onnx/model.ts';
import { isFloat } from '../../../model/onnx/data-type.ts';
import { keyOf } from '../../../model/shapes/expr/expr.ts';
import type { Fix } from '../definition/fix.ts';
import { followPadding, isSelector } from '../padding/follow-padding.ts';
import type { Padded } from '../padding/tensors/padded.ts';

/** One pass mends all selections, so the later blockers get its outcome. Null stands for success. */
const outcomes = new WeakMap<GraphEditor, string | null>();

/** Thrown to take back the work of the fix that does not suit the model. Its twin does. */
class OtherFix extends Declined {}

/** A selection among weights alone is better computed ahead of time, even where they are listed as inputs. */
function readsAnInput(edit: GraphEditor, { inputs }: NodeEntry): boolean {
  const sources = new Set(inputs.filter((id) => id !== NO_TENSOR));
  for (const id of sources) {
    const producer = edit.producer(id);
    if (!producer && !edit.index.tensors[id]!.initializer) return true;
    for (const read of producer ? [...producer.inputs, ...producer.captures] : [])
      if (read !== NO_TENSOR) sources.add(read);
  }
  return false;
}

function padding(changesOutputs: boolean): Fix['rewrite'] {
  return (edit, { entry }) => {
    if (!entry || !isSelector(entry) || !readsAnInput(edit, entry)) return;
    if (!outcomes.has(edit)) {
      const undo = edit.savepoint();
      try {
        padAll(edit, changesOutputs);
        outcomes.set(edit, null);
      } catch (error) {
        const reason = undo(error);
        // Both would give the same reason, and one is enough.
        outcomes.set(edit, error instanceof OtherFix || !changesOutputs ? null : reason);
      }
    }
    const reason = outcomes.get(edit);
    if (reason) decline(reason);
  };
}

function padAll(edit: GraphEditor, changesOutputs: boolean): void {
  const followed = followPadding(edit);
  const nameOf = (id: number) => edit.index.tensors[id]!.name;
  const outputs = new Map<string, Padded>();
  for (const id of edit.index.scopes[MAIN_SCOPE]!.outputs) {
    const tensor = followed.get(id)?.tensor;
    if (tensor && !tensor.isSteady) outputs.set(nameOf(id), tensor);
  }
  if (outputs.size > 0 !== changesOutputs) throw new OtherFix();
  const altered = [...followed].filter(([, { tensor }]) => !tensor.isSteady || !isFloat(tensor.dtype));
  const padded = new Set(altered.map(([id]) => nameOf(id)));
  const paddedOutputs = addCounts(edit, outputs);
  Object.assign(edit.hints, { padded, paddedOutputs });
  edit.afterwards((model) => withLengthNotes(withSizes(model, outputs, padded), { paddedOutputs }));
}

function addCounts(edit: GraphEditor, outputs: ReadonlyMap<string, Padded>): PaddedOutput[] {
  const counts = new Map<string, string>();
  const notes = [...outputs].flatMap(([output, tensor]) =>
    tensor.varyingAxes.map((axis) => {
      const key = keyOf(tensor.shape[axis]!);
      if (!counts.has(key)) {
        counts.set(key, edit.names.take(`${output}_count`));
        edit.addOutput(counts.get(key)!, tensor.length(axis), [1]);
      }
      return { output, axis, count: counts.get(key)!, room: tensor.value.dims![axis] };
    }),
  );
  for (const count of counts.values()) {
    const own = notes.filter((note) => note.count === count);
    const names = own.map(({ output, axis }) => (axis ? `${output} (axis ${axis})` : output)).join(', ');
    const size = own[0]!.room === null ? 'the most entries that there can be' : `${own[0]!.room} entries`;
    edit.announce(
      `Padded with zeros to ${size}: ${names}. The new output ${count} says how many are results.`,
    );
  }
  return notes.map(({ output, axis, count }) => ({ output, axis, count }));
}

/** The sizes that the file declares are those of the old tensors. */
function withSizes(model: Model, outputs: ReadonlyMap<string, Padded>, padded: ReadonlySet<string>): Model {
  const { graph } = model;
  const resized = graph.outputs.map((info) => {
    const tensor = outputs.get(info.name);
    return tensor ? { ...info, ...tensorInfo(info.name, tensor.dtype, tensor.value.dims) } : info;
  });
  const valueInfo = graph.valueInfo.filter(({ name }) => !padded.has(name) && !outputs.has(name));
  return { ...model, graph: { ...graph, outputs: resized, valueInfo } };
}

const HOW =
  'Each tensor behind NonZero, Compress or NonMaxSuppression gets room for the most rows that the model allows, and a count. No row is ever dropped, and suppression keeps the same boxes for any number of candidates.';

export const padSelections: Fix = {
  id: 'pad-selections',
  title: 'Give selections a fixed size',
  description: `${HOW} The outputs already have a fixed size.`,
  label: 'exact',
  rewrite: padding(false),
};

export const padOutputs: Fix = {
  id: 'pad-outputs',
  title: 'Give selections and outputs a fixed size',
  description: `${HOW} The outputs are padded with zeros, and a new output gives their true length.`,
  label: 'changes-interface',
  rewrite: padding(true),
};
