/**
 * TensorRT's parser turns UINT8 weights into INT32, and then refuses an output that holds them and is declared UINT8,
 * as a cut behind a quantised embedding table makes one. A trip through FP32 changes no value and gives UINT8 again.
 */
import { GraphEditor } from '../../model/edit/graph-editor.ts';
import { isMover } from '../../model/edit/narrow-integers.ts';
import { MAIN_SCOPE, type TensorId } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';

function holdsStoredBytes(edit: GraphEditor, output: TensorId): boolean {
  const sources = new Set([output]);
  for (const id of sources) {
    const { dtype, read } = edit.value(id);
    if (dtype !== 'uint8') continue;
    if (read) return true;
    const producer = edit.producer(id);
    if (producer && isMover(producer))
      for (const input of producer.inputs) if (input >= 0) sources.add(input);
  }
  return false;
}

export function withByteOutputsCast(piece: Model): Model {
  if (!piece.graph.outputs.some(({ type }) => type?.kind === 'tensor' && type.dtype === 'uint8'))
    return piece;
  const edit = new GraphEditor(piece);
  const outputs = edit.index.scopes[MAIN_SCOPE]!.outputs.filter((id) => holdsStoredBytes(edit, id));
  for (const entry of new Set(outputs.flatMap((id) => edit.producer(id) ?? []))) {
    const results = edit
      .site(entry)
      .copy()
      .map((result, at) =>
        outputs.includes(entry.outputs[at]!) ? result.cast('float32').cast('uint8') : result,
      );
    edit.attempt(() => edit.replace(entry, results));
  }
  return edit.changeCount ? edit.finish().model : piece;
}
