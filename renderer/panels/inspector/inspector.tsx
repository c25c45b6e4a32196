import { Section } from '../../components/layout.tsx';
import { contributions } from '../../features/registry.ts';
import { Slot } from '../../features/slot.tsx';
import { nodeName, type ModelView } from '../../stores/model-view.ts';
import { useSelection } from '../../stores/selection.ts';

export function Inspector({ model }: { readonly model: ModelView }) {
  const selection = useSelection((state) => state.selection);
  if (selection?.kind !== 'node') return null;
  return (
    <Section title={nodeName(model.graph, selection.id)}>
      <Slot parts={contributions('nodeSections')} props={{ model, node: selection.id }} />
    </Section>
  );
}
