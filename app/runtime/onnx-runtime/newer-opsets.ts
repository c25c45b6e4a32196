/**
 * ONNX Runtime refuses a model of an opset that it does not know, even if no operator in it has changed. Such a
 * model is run at the newest opset that it knows, with the new operators written out from their definitions.
 */
import { GraphEditor } from '../../model/edit/graph-editor.ts';
import { isStandardDomain, opsetVersion } from '../../model/onnx/attributes.ts';
import type { Model, Opset } from '../../model/onnx/model.ts';
import { forOperator } from '../../model/onnx/operator-key.ts';
import { DEFINITIONS } from './definitions.ts';

/** That of ONNX Runtime 1.31. */
const RUNTIME_OPSET = 27;
/**
 * Up to this opset, every change that `DEFINITIONS` leaves out only adds an operator, an attribute, an output or an
 * element type. ONNX Runtime refuses those, so it cannot compute a wrong result for them.
 */
const NEWEST_REVIEWED_OPSET = 29;

/** Null for a model that needs no definitions at an older opset, or cannot be given them. */
function defined(model: Model): { edit: GraphEditor; operators: Set<string> } | null {
  const opset = opsetVersion(model) ?? 0;
  if (opset <= RUNTIME_OPSET || opset > NEWEST_REVIEWED_OPSET) return null;
  const [edit, operators] = [new GraphEditor(model), new Set<string>()];
  const refusal = edit.attempt(() => {
    for (const entry of edit.index.nodes) {
      const results = forOperator(DEFINITIONS, entry.node)?.(edit.site(entry));
      if (!results) continue;
      edit.replace(entry, results);
      operators.add(entry.node.op);
    }
  });
  return refusal === null ? { edit, operators } : null;
}

export function atRuntimeOpset(model: Model): Model {
  const edit = defined(model)?.edit;
  if (!edit) return model;
  const written = edit.changeCount ? edit.finish().model : model;
  const lower = (opsets: readonly Opset[]) =>
    opsets.map((opset) =>
      isStandardDomain(opset.domain) ? { ...opset, version: Math.min(opset.version, RUNTIME_OPSET) } : opset,
    );
  const functions = written.functions.map((fn) => ({ ...fn, opsets: lower(fn.opsets) }));
  return { ...written, opsets: lower(written.opsets), functions };
}

/** The operators of a model that are run from their definitions, and not by a kernel of ONNX Runtime. */
export function operatorsRunByDefinition(model: Model): string[] {
  return [...(defined(model)?.operators ?? [])];
}
