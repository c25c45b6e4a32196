import { Ruler, X } from 'lucide-react';
import { IconButton, LinkButton } from '../../components/button.tsx';
import { Row } from '../../components/layout.tsx';
import { showPanel } from '../../stores/panels.ts';
import { usePinned, useShapes } from '../../stores/shapes.ts';
import type { Feature } from '../feature.ts';
import { NodeSizes, TensorSize } from './inspector-sections.tsx';
import styles from './shapes.module.css';
import { SizesPanel } from './sizes-panel.tsx';
import { clearSizes } from './typed-sizes.ts';

/** With the panel closed, nothing else would say why the shapes are all numbers. */
function PinnedSizes() {
  const dimensions = useShapes(({ table }) => table?.dimensions);
  // A size stays typed after its dimension is pinned in the model, so that Undo brings both back.
  const pinned = usePinned((state) => state.pinned).filter(([name]) =>
    dimensions?.some((open) => open.name === name),
  );
  if (pinned.length === 0) return null;
  return (
    <Row gap={2}>
      <LinkButton className={styles.pinned} onClick={() => showPanel('side', 'sizes')}>
        Shapes at {pinned.map(([name, value]) => `${name} = ${value}`).join(', ')}
      </LinkButton>
      <IconButton size="small" icon={X} label="Show the shapes at any size" onClick={clearSizes} />
    </Row>
  );
}

export const shapesFeature: Feature = {
  panels: [{ id: 'sizes', place: 'side', title: 'Sizes', icon: Ruler, component: SizesPanel }],
  statusItems: [PinnedSizes],
  nodeSections: [NodeSizes],
  tensorSections: [TensorSize],
};
