import { Eraser, ScrollText, SearchX } from 'lucide-react';
import { useDeferredValue, useMemo, useState } from 'react';
import { IconButton } from '../../components/button.tsx';
import { CopyButton } from '../../components/code.tsx';
import { EmptyState } from '../../components/empty-state.tsx';
import { SearchInput } from '../../components/fields.tsx';
import { Spacer } from '../../components/layout.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { useVirtualRows } from '../../components/virtual-list.tsx';
import { PanelTools } from '../../shell/panel-tools.tsx';
import { clearLog, useLog, type LogLine } from '../../stores/log.ts';
import styles from './log-panel.module.css';

const ROW_HEIGHT = 19;
const LEVELS = [
  { id: 'verbose', label: 'All' },
  { id: 'warning', label: 'Warnings' },
  { id: 'error', label: 'Errors' },
] as const;
const SEVERITY: Readonly<Record<LogLine['level'], number>> = { verbose: 0, info: 1, warning: 2, error: 3 };

export function LogPanel() {
  const all = useLog((log) => log.lines);
  const [least, setLeast] = useState<LogLine['level']>('verbose');
  const [filter, setFilter] = useState('');
  const wanted = useDeferredValue(filter).trim().toLowerCase();
  const lines = useMemo(
    () =>
      all.filter(
        ({ level, text }) =>
          SEVERITY[level] >= SEVERITY[least] && (!wanted || text.toLowerCase().includes(wanted)),
      ),
    [all, least, wanted],
  );
  return (
    <>
      <PanelTools>
        <Tabs label="Which lines" tabs={LEVELS} value={least} onChange={setLeast} />
        <SearchInput
          data-autofocus
          aria-label="Filter the log"
          placeholder="Filter"
          value={filter}
          onChange={setFilter}
        />
        <Spacer />
        <CopyButton
          label="Copy the log"
          text={() => lines.map(({ level, text }) => `[${level}] ${text}\n`).join('')}
        />
        <IconButton size="small" icon={Eraser} label="Clear the log" onClick={clearLog} />
      </PanelTools>
      {lines.length > 0 ? (
        <Lines lines={lines} />
      ) : all.length > 0 ? (
        <EmptyState icon={SearchX} title="No line matches" />
      ) : (
        <EmptyState icon={ScrollText} title="TensorRT has logged nothing">
          What the parser and the builder write appears here.
        </EmptyState>
      )}
    </>
  );
}

/** Follows the end of the log until the user scrolls away from it. */
function Lines({ lines }: { readonly lines: readonly LogLine[] }) {
  const [isAtEnd, setIsAtEnd] = useState(true);
  const { scroller, rows, height } = useVirtualRows(
    lines.length,
    ROW_HEIGHT,
    isAtEnd ? lines.length - 1 : -1,
  );
  return (
    <div
      ref={scroller}
      role="log"
      aria-label="Log lines"
      aria-live="off"
      tabIndex={0}
      className={styles.lines}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) =>
        setIsAtEnd(scrollHeight - scrollTop - clientHeight < ROW_HEIGHT)
      }
    >
      <div style={{ height, paddingTop: (rows[0] ?? 0) * ROW_HEIGHT }}>
        {rows.map((index) => {
          const { source, level, text } = lines[index]!;
          return (
            <pre key={index} data-level={level} style={{ height: ROW_HEIGHT }}>
              <span>{source}</span> <span>{level}</span> {text}
            </pre>
          );
        })}
      </div>
    </div>
  );
}
