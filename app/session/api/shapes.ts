import type { TensorId } from '../../model/onnx/model-index.ts';
import type { ShapeTable, DimensionValues } from '../../model/shapes/types/contract.ts';

export interface ShapeCalls {
  /** The symbols in `pinned` are replaced by their values. */
  'shapes.table'(params: { revision: number; pinned?: DimensionValues }): ShapeTable;
  /** With nothing pinned. */
  'shapes.formula'(params: { revision: number; tensor: TensorId }): string;
}

export interface ShapeEvents {
  /** The same model now has other shapes, as when a custom operator is declared. */
  'shapes.changed': Record<string, never>;
}
