import { Keys } from '../components/code.tsx';
import { Dialog } from '../components/dialog.tsx';
import { MENUS } from './command.ts';
import styles from './commands.module.css';
import { commandsInOrder } from './registry.ts';

export function ShortcutSheet({ onClose }: { readonly onClose: () => void }) {
  const all = commandsInOrder();
  const menus = MENUS.map((name) => ({
    name,
    commands: all.filter(({ menu, shortcut }) => menu === name && shortcut),
  }));
  return (
    <Dialog title="Keyboard shortcuts" width={960} onClose={onClose}>
      <div tabIndex={0} className={styles.sheet}>
        {menus.map(
          ({ name, commands }) =>
            commands.length > 0 && (
              <section key={name}>
                <h3>{name}</h3>
                <ul>
                  {commands.map(({ id, title, shortcut }) => (
                    <li key={id}>
                      {title.replace(/…$/, '')}
                      <Keys shortcut={shortcut!} />
                    </li>
                  ))}
                </ul>
              </section>
            ),
        )}
      </div>
    </Dialog>
  );
}
