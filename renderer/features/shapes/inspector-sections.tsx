import type { NodeId, TensorId } from '../../../app/model/onnx/model-index.ts';
import { formatElement, type InferredType } from '../../../app/model/shapes/types/inferred-type.ts';
import { LinkButton } from '../../components/button.tsx';
import { Properties, Section } from '../../components/layout.tsx';
import { useCall } from '../../host/use-call.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { showPanel } from '../../stores/panels.ts';
import { inferredType, usePinned, useShapes } from '../../stores/shapes.ts';
import { byteText } from './byte-text.ts';
import { ConflictList } from './conflict-list.tsx';
import { sizesWithin } from './shape.tsx';
import { SizeList } from './size-list.tsx';

function valueText({ values, shape }: InferredType): string {
  const text = values?.map(formatElement).join(', ');
  return text === undefined ? '' : shape?.length === 0 ? text : `[${text}]`;
}

function sizesIn(types: readonly (InferredType | null)[]) {
  const sizes = types.flatMap((type) => type?.shape ?? []).flatMap(sizesWithin);
  return [...new Map(sizes.map((size) => [size.name, size])).values()];
}

const mono = (text: string | null) => text && <span className="mono">{text}</span>;

export function TensorSize({ model, tensor }: { readonly model: ModelView; readonly tensor: TensorId }) {
  const type = useShapes(({ table }) => inferredType(table, tensor));
  const isPinned = usePinned(({ pinned }) => pinned.length > 0);
  const formula = useCall('shapes.formula', isPinned ? { revision: model.revision, tensor } : null).value;
  if (!type?.shape || model.graph.tensors[tensor]!.constant) return null;
  const sizes = sizesIn([type]);
  const ask = sizes.length === 0 && (
    <LinkButton onClick={() => showPanel('side', 'sizes')}>Type the input sizes</LinkButton>
  );
  return (
    <Section title="Size">
      <Properties
        rows={[
          ['Bytes', byteText(type) || ask || 'Known only at run time'],
          ['Formula', mono(formula)],
          ['Value', mono(valueText(type))],
        ]}
      />
      {sizes.length > 0 && <SizeList model={model} sizes={sizes} />}
    </Section>
  );
}

/** What inference adds to a node's outputs: the values that it computes, where its sizes come from, what it breaks. */
export function NodeSizes({ model, node }: { readonly model: ModelView; readonly node: NodeId }) {
  const table = useShapes((state) => state.table);
  if (!table) return null;
  const types = model.graph.nodes[node]!.outputs.map((tensor) => inferredType(table, tensor));
  const values = types.map((type) => (type ? valueText(type) : '')).filter(Boolean);
  const sizes = sizesIn(types);
  const [always, pinned] = [table.conflicts, table.pinnedConflicts].map((list) =>
    list.filter((conflict) => conflict.node === node),
  );
  if (values.length + sizes.length + always!.length + pinned!.length === 0) return null;
  return (
    <Section title="Inferred">
      <ConflictList model={model} linked={false} title="At the sizes that you typed" conflicts={pinned!} />
      <ConflictList model={model} linked={false} title="At any size" conflicts={always!} />
      {values.length > 0 && <Properties rows={values.map((text) => ['Value', mono(text)])} />}
      {sizes.length > 0 && <SizeList model={model} sizes={sizes} shownNode={node} />}
    </Section>
  );
}
