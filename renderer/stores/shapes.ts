import { per } from '../../app/base/per-owner.ts';
import type { TensorId } from '../../app/model/onnx/model-index.ts';
import { formatShape as formatInferredShape } from '../../app/model/shapes/expr/format.ts';
import type { DimensionValues, ShapeTable } from '../../app/model/shapes/types/contract.ts';
import { formatType, type InferredType } from '../../app/model/shapes/types/inferred-type.ts';
import type { ModelGraph } from '../../app/session/api/view.ts';
import { call, on } from '../host/client.ts';
import { formatShape } from '../text/format.ts';
import { documentPart, onModel, revisionPart, useDocument } from './document.ts';
import { onSession } from './session.ts';
import { showError } from './toasts.ts';

/** The values of `usePinned` are already put in. */
export const useShapes = revisionPart<{ table: ShapeTable | null }>({ table: null });

export const usePinned = documentPart<{ pinned: DimensionValues }>({ pinned: [] });

let lastRequest = new AbortController();

function loadShapes(): void {
  lastRequest.abort();
  lastRequest = new AbortController();
  const { model } = useDocument.getState();
  if (!model) return;
  const params = { revision: model.revision, pinned: usePinned.getState().pinned };
  call('shapes.table', params, lastRequest.signal).then((table) => useShapes.setState({ table }), showError);
}

/** Every shape on the screen is then shown at these sizes. */
export function pinDimensions(pinned: DimensionValues): void {
  usePinned.setState({ pinned });
  loadShapes();
}

export function followShapes(): void {
  onModel(loadShapes);
  onSession(loadShapes);
  on('shapes.changed', loadShapes);
}

export function inferredType(table: ShapeTable | null, tensor: TensorId): InferredType | null {
  return table?.types[table.typeOf[tensor] ?? -1] ?? null;
}

/** Each part is empty when it is not known. */
export interface TypeText {
  readonly dtype: string;
  readonly shape: string;
}

const describe = per((type: InferredType): TypeText => ({
  dtype: type.container ? formatType(type) : (type.dtype ?? ''),
  shape: type.shape ? formatInferredShape(type.shape) : '',
}));

/** The inferred type, or failing that what the file declares. */
export function typeText(graph: ModelGraph, table: ShapeTable | null, tensor: TensorId): TypeText {
  const type = inferredType(table, tensor);
  const inferred = type && describe(type);
  if (inferred?.dtype && inferred.shape) return inferred;
  const declared = graph.tensors[tensor]!;
  return {
    dtype: inferred?.dtype || (declared.type ?? declared.dtype ?? ''),
    shape: inferred?.shape || (declared.shape ? formatShape(declared.shape) : ''),
  };
}
