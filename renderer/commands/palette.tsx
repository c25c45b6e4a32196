import { useState } from 'react';
import { flushSync } from 'react-dom';
import { Keys } from '../components/code.tsx';
import { Modal } from '../components/dialog.tsx';
import { SearchInput } from '../components/fields.tsx';
import { Spacer, Stack } from '../components/layout.tsx';
import { rowAfterKey, steersList, VirtualList } from '../components/virtual-list.tsx';
import { openModel } from '../files/open-model.ts';
import { useCall } from '../host/use-call.ts';
import { searchFor } from '../panels/search/search-store.ts';
import { hasModel } from '../stores/document.ts';
import { showError } from '../stores/toasts.ts';
import { baseName } from '../text/paths.ts';
import type { Command } from './command.ts';
import styles from './commands.module.css';
import { matchCommands } from './match-commands.ts';
import { commandsInOrder, isEnabled, runCommand } from './registry.ts';

type Entry = Pick<Command, 'title' | 'menu' | 'keywords' | 'shortcut' | 'run'>;

const LIST_ID = 'palette-commands';

function useEntries(typed: string): Entry[] {
  const commands = commandsInOrder()
    .filter((command) => command.id !== 'view.palette' && isEnabled(command))
    .map((command): Entry => ({ ...command, run: () => runCommand(command.id) }));
  const recent = (useCall('session.recent', {}).value ?? []).map(({ path }): Entry => ({
    title: `Open recent: ${baseName(path)}`,
    menu: 'File',
    run: () => openModel(path).catch(showError),
  }));
  const entries = matchCommands([...commands, ...recent], typed);
  const text = typed.trim();
  if (text && hasModel()) {
    entries.push({ title: `Search the model for “${text}”`, menu: 'Go', run: () => searchFor(text) });
  }
  return entries;
}

export function Palette({ onClose }: { readonly onClose: () => void }) {
  const [typed, setTyped] = useState('');
  const [active, setActive] = useState(0);
  const entries = useEntries(typed);
  const run = (index: number) => {
    // The focus goes back first, so that the command can move it on.
    flushSync(onClose);
    entries[index]!.run();
  };
  return (
    <Modal
      aria-label="Command palette"
      className={styles.palette}
      onClose={onClose}
      onClick={(event) => event.target === event.currentTarget && onClose()}
    >
      <Stack gap={6} className={styles.paletteBody}>
        <SearchInput
          aria-label="Command"
          placeholder={hasModel() ? 'Type a command, or a name to search for' : 'Type a command'}
          value={typed}
          {...steersList(LIST_ID, active, entries.length)}
          onChange={(text) => {
            setTyped(text);
            setActive(0);
          }}
          onKeyDown={(event) => {
            setActive(rowAfterKey(event, active, entries.length) ?? active);
            if (event.key !== 'Enter' || !entries[active]) return;
            event.preventDefault();
            run(active);
          }}
        />
        {entries.length === 0 ? (
          <p className="muted">No command matches.</p>
        ) : (
          <VirtualList
            id={LIST_ID}
            label="Commands"
            count={entries.length}
            rowHeight={30}
            maxRows={12}
            active={active}
            onActive={setActive}
            onOpen={run}
          >
            {(index) => {
              const { title, menu, shortcut } = entries[index]!;
              return (
                <>
                  <span className={`caption ${styles.menuName}`}>{menu}</span>
                  <span className="truncate">{title}</span>
                  <Spacer />
                  {shortcut && <Keys shortcut={shortcut} />}
                </>
              );
            }}
          </VirtualList>
        )}
      </Stack>
    </Modal>
  );
}
