import { Search } from 'lucide-react';
import { runCommand } from '../commands/registry.ts';
import { IconButton } from '../components/button.tsx';
import { Spacer } from '../components/layout.tsx';
import { Badge } from '../components/status.tsx';
import { contributions } from '../features/registry.ts';
import { Slot } from '../features/slot.tsx';
import { useDocument } from '../stores/document.ts';
import { showPanel } from '../stores/panels.ts';
import styles from './header.module.css';
import { useHostMenus } from './host-menus.ts';
import { MenuBar } from './menu-bar.tsx';
import { Verdict } from './verdict.tsx';

export function Header() {
  const document = useDocument(({ model }) => model?.document);
  const drawsMenus = useHostMenus(({ hasMenuBar }) => hasMenuBar === false);
  return (
    <header data-region className={styles.header}>
      <img src="icon.svg" alt="trtscope" width={22} height={22} />
      {drawsMenus && <MenuBar />}
      {document && (
        <button
          type="button"
          className={styles.name}
          title={document.path}
          onClick={() => showPanel('side', 'model')}
        >
          <h1 className="truncate">{document.name}</h1>
          {document.edited && <Badge tone="info">Edited</Badge>}
        </button>
      )}
      <Slot parts={contributions('headerStart')} props={{}} />
      {document && <Verdict />}
      <Spacer />
      <IconButton
        className={styles.palette}
        icon={Search}
        label="Search or run a command"
        shortcut="Mod+K"
        onClick={() => runCommand('view.palette')}
      />
      <Slot parts={contributions('headerEnd')} props={{}} />
    </header>
  );
}
