import { Portal, Root, Trigger } from '@radix-ui/react-dropdown-menu';
import { Menu, type MenuItem } from '../../components/menu.tsx';
import type { Scene } from '../scene/scene.ts';
import { foldGroup, groupsAround, unfoldGroup } from '../stage/folding.ts';
import { enterScope, scopesBelow, scopeTitle } from '../stage/scopes.ts';
import { commandItem } from './command-items.ts';
import styles from './graph-view.module.css';
import type { MenuRequest } from './use-pointer.ts';

const LONGEST_LABEL = 48;
const tail = (text: string) => (text.length > LONGEST_LABEL ? `…${text.slice(-LONGEST_LABEL)}` : text);

function itemsFor(scene: Scene, index: number): (MenuItem | null)[] {
  const box = scene.boxes[index]!;
  const opening: MenuItem[] = [];
  if (box.kind === 'group') {
    opening.push({ label: 'Unfold', run: () => unfoldGroup(scene, index) });
    opening.push({ label: 'Unfold entirely', run: () => unfoldGroup(scene, index, { entirely: true }) });
  } else if (box.kind === 'node') {
    for (const scope of scopesBelow(scene.graph.nodes[box.node]!)) {
      opening.push({
        label: `Enter ${tail(scopeTitle(scene.graph, scope))}`,
        run: () => enterScope(scope, box.node),
      });
    }
  }
  const folding = groupsAround(scene, index).map((group) => ({
    label: `Fold ${tail(group.path)}`,
    run: () => foldGroup(scene, group, index),
  }));
  const tracing = ['graph.traceProducers', 'graph.traceReaders'].map(commandItem);
  return [opening, tracing, folding].flatMap((part) => (part.length > 0 ? [null, ...part] : [])).slice(1);
}

interface BoxMenuProps extends MenuRequest {
  readonly scene: Scene;
  readonly onClose: () => void;
}

export function BoxMenu({ scene, x, y, box, onClose }: BoxMenuProps) {
  return (
    <Root open modal={false} onOpenChange={onClose}>
      <Trigger tabIndex={-1} aria-hidden className={styles.anchor} style={{ left: x, top: y }} />
      <Portal>
        <Menu label="Node" items={itemsFor(scene, box)} />
      </Portal>
    </Root>
  );
}
