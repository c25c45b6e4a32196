import { Box, Regex, SearchX } from 'lucide-react';
import { memo } from 'react';
import { IconButton, LinkButton } from '../../components/button.tsx';
import { EmptyState } from '../../components/empty-state.tsx';
import { SearchInput } from '../../components/fields.tsx';
import { Row, Section, Spacer } from '../../components/layout.tsx';
import { StatusIcon } from '../../components/status.tsx';
import { rowAfterKey, steersList, VirtualList } from '../../components/virtual-list.tsx';
import { setHighlight } from '../../graph/graph-api.ts';
import { shownStatus, useCheck } from '../../stores/check.ts';
import { nodeName, type ModelView } from '../../stores/model-view.ts';
import { select, useSelection } from '../../stores/selection.ts';
import { typeText, useShapes } from '../../stores/shapes.ts';
import { formatCount } from '../../text/format.ts';
import { Name } from '../node-list.tsx';
import panels from '../panels.module.css';
import { tensorKind } from '../tensor-kind.ts';
import { searchFor, useSearch } from './search-store.ts';
import { useHits, type Hit } from './use-hits.ts';

const LIST_ID = 'search-hits';
const EXAMPLES = [
  ['op:Conv', 'operator'],
  ['tensor:logits', 'tensor'],
  ['type:int64', 'element type'],
  ['shape:[batch, 3', 'shape'],
  ['status:unsupported', 'status'],
  ['attention -op:Constant', 'leave out'],
] as const;

export function SearchPanel({ model }: { readonly model: ModelView }) {
  const query = useSearch();
  const { text, hits, error } = useHits(model, query);
  const active = useSelection(({ selection }) => hits.indexOf(selection));

  return (
    <>
      <div className={panels.toolbar}>
        <SearchInput
          data-autofocus
          aria-label="Search the model"
          placeholder="Name, operator, tensor…"
          value={query.text}
          onChange={(typed) => useSearch.setState({ text: typed })}
          {...steersList(LIST_ID, active, hits.length)}
          onKeyDown={(event) => {
            if (event.key === 'Escape' && query.text) useSearch.setState({ text: '' });
            else if (event.key === 'Escape') event.currentTarget.blur();
            const afterEnter = event.shiftKey ? Math.max(active, 0) - 1 : (active + 1) % hits.length;
            const next = event.key === 'Enter' ? afterEnter : rowAfterKey(event, active, hits.length);
            if (next !== null && hits.length > 0) select(hits.at(next));
          }}
        />
        <IconButton
          icon={Regex}
          label="Regular expression"
          aria-pressed={query.isRegex}
          onClick={() => useSearch.setState({ isRegex: !query.isRegex })}
        />
      </div>
      {hits.length > 0 ? (
        <>
          <Row gap={12} className={panels.note}>
            <span role="status">{formatCount(hits.length, 'match', 'matches')}</span>
            <Spacer />
            {hits.at(0).kind === 'node' && (
              <>
                <LinkButton onClick={() => setHighlight({ title: `“${text}”`, nodes: hits.nodes() })}>
                  Highlight
                </LinkButton>
                <LinkButton
                  onClick={() =>
                    select({ kind: 'group', title: `Matches of “${text}”`, nodes: hits.nodes() })
                  }
                >
                  Select all
                </LinkButton>
              </>
            )}
          </Row>
          <div className={panels.fillList}>
            <VirtualList
              resetKey={text}
              id={LIST_ID}
              label="Matches"
              count={hits.length}
              rowHeight={42}
              active={active}
              onActive={(index) => select(hits.at(index))}
            >
              {(index) => <HitRow model={model} {...hits.at(index)} />}
            </VirtualList>
          </div>
        </>
      ) : text.trim() ? (
        <EmptyState icon={SearchX} title={error ? 'Cannot search for this' : 'Nothing matches'}>
          {error}
        </EmptyState>
      ) : (
        <Section title="Words narrow each other. Name a field to search only there:">
          {EXAMPLES.map(([example, meaning]) => (
            <Row key={example}>
              <LinkButton className="mono" onClick={() => searchFor(example)}>
                {example}
              </LinkButton>
              <Spacer />
              <span className={panels.aside}>{meaning}</span>
            </Row>
          ))}
        </Section>
      )}
    </>
  );
}

/** Every key draws the list twice: with the last matches, and with its own. */
const HitRow = memo(function HitRow({ model: { graph }, kind, id }: Hit & { readonly model: ModelView }) {
  const status = useCheck(({ result }) => (kind === 'node' ? shownStatus(result, id) : null));
  const table = useShapes((shapes) => shapes.table);
  const node = kind === 'node' ? graph.nodes[id]! : null;
  const tensor = node ? (node.outputs[0] ?? -1) : id;
  const type = tensor >= 0 ? typeText(graph, table, tensor) : null;
  return (
    <>
      {status ? <StatusIcon status={status} /> : <Box size={14} className="muted" aria-hidden />}
      <span className={panels.twoLines}>
        <Name>{node ? nodeName(graph, id) : graph.tensors[id]!.name}</Name>{' '}
        <small className="truncate">
          {node ? node.op : tensorKind(graph, id)}
          {type?.dtype && ` · ${type.dtype} ${type.shape}`}
        </small>
      </span>
    </>
  );
});
