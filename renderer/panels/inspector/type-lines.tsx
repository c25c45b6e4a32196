import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import type { TensorRTType } from '../../../app/tasks/check/result/contract.ts';
import { Shape } from '../../features/shapes/shape.tsx';
import type { ModelView } from '../../stores/model-view.ts';
import { inferredType, typeText, useShapes } from '../../stores/shapes.ts';
import { formatShape } from '../../text/format.ts';

interface OurTypeProps {
  readonly model: ModelView;
  readonly tensor: TensorId;
  /** Makes each size symbol a link to its node. Not for use inside a button. */
  readonly linked?: boolean;
}

export function OurType({ model, tensor, linked }: OurTypeProps) {
  const table = useShapes((shapes) => shapes.table);
  const { dtype, shape } = typeText(model.graph, table, tensor);
  const dims = linked && inferredType(table, tensor)?.shape;
  if (!dtype && !shape) return <span className="muted">Unknown</span>;
  return (
    <code>
      {dtype} {dims ? <Shape model={model} shape={dims} /> : shape}
    </code>
  );
}

export function TheirType({ type }: { readonly type: TensorRTType }) {
  return (
    <code>
      {type.dtype} {formatShape(type.shape)}
    </code>
  );
}
