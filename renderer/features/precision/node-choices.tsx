/** What the picked candidate does with each node: on the graph, in the panel, and in the inspector. */
import { useEffect, useMemo, useState } from 'react';
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import { formatError } from '../../../app/runtime/measure/format-error.ts';
import { overridesUnder, type NodeChoice } from '../../../app/session/api/precision.ts';
import { PRECISION_NAMES } from '../../../app/tasks/quantize/result/contract.ts';
import { Button, LinkButton } from '../../components/button.tsx';
import { Checkbox } from '../../components/fields.tsx';
import { Properties, Row, Section, Stack } from '../../components/layout.tsx';
import { Spinner } from '../../components/progress.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { setOverlay, useGraphMarks } from '../../graph/graph-api.ts';
import { Name } from '../../panels/node-list.tsx';
import { isRunning, useJob } from '../../stores/jobs.ts';
import { selectNode, useSelection } from '../../stores/selection.ts';
import { formatCount, formatNumber } from '../../text/format.ts';
import { clearOverrides, measureSensitivity, override } from './actions.ts';
import { overlayOf, summarise } from './overlay.ts';
import styles from './precision.module.css';
import { useChoices, useLatestWish, useShown, type Shown } from './store.ts';

const COLOURINGS = [
  { id: 'precision', label: 'Precision' },
  { id: 'sensitivity', label: 'Sensitivity' },
] as const;
const FIRST_SHOWN = 5;
const MORE_SHOWN = 50;

const stopColouring = () => useChoices.setState({ coloursGraph: false });
const hideOverlay = () => useGraphMarks.getState().overlay?.onClose === stopColouring && setOverlay(null);

/** The colours stay when the panel is put away, until another feature's replace them. */
export function Colouring({ shown }: { readonly shown: Shown }) {
  const { colouring, coloursGraph } = useChoices();
  const wish = useLatestWish();
  const hasNodes = shown.nodes.length > 0;
  useEffect(() => {
    if (coloursGraph && hasNodes) setOverlay({ ...overlayOf(shown, colouring), onClose: stopColouring });
    else hideOverlay();
  }, [shown, hasNodes, colouring, coloursGraph]);
  if (!hasNodes) return null;
  return (
    <Stack gap={6} className={styles.block}>
      <Checkbox
        label="Colour the graph"
        checked={coloursGraph}
        onChange={(on) => useChoices.setState({ coloursGraph: on })}
      />
      <Tabs
        label="Colour the graph by"
        tabs={COLOURINGS}
        value={colouring}
        onChange={(id) => useChoices.setState({ colouring: id, coloursGraph: true })}
      />
      {colouring === 'sensitivity' && !wish?.measureSensitivity && (
        <Row>
          <Button size="small" onClick={() => void measureSensitivity()}>
            Measure each node
          </Button>
        </Row>
      )}
    </Stack>
  );
}

/** The user's own choices, and then the nodes that would do the most harm. */
function exceptionsOf({ candidate, nodes }: Shown): NodeChoice[] {
  const isException = ({ precision, sensitivity, overridden }: NodeChoice) =>
    overridden || precision === 'fp32' || (precision !== candidate.precision && sensitivity !== null);
  return nodes
    .filter((node) => node.ids.length > 0 && node.precision !== null && isException(node))
    .sort(
      (a, b) => Number(b.overridden) - Number(a.overridden) || (b.sensitivity ?? 0) - (a.sensitivity ?? 0),
    );
}

export function Exceptions({ shown }: { readonly shown: Shown }) {
  const [count, setCount] = useState(FIRST_SHOWN);
  const selected = useSelection(({ selection }) => (selection?.kind === 'node' ? selection.id : null));
  const overrides = useLatestWish()?.overrides?.length ?? 0;
  const exceptions = useMemo(() => exceptionsOf(shown), [shown]);
  if (shown.nodes.length === 0) return null;
  const title = `Not in ${PRECISION_NAMES[shown.candidate.precision]}`;
  return (
    <Section title="Exceptions" aside={exceptions.length > 0 && formatNumber(exceptions.length)}>
      {exceptions.length === 0 && <p className="caption">No node needs more bits.</p>}
      <ol aria-label={title} className={styles.exceptions}>
        {exceptions.slice(0, count).map(({ name, precision, reason, ids: [id] }) => (
          <li key={name}>
            <button type="button" aria-current={id === selected} onClick={() => selectNode(id!)}>
              <Row gap={6}>
                <Name>{name}</Name>
                <strong>{PRECISION_NAMES[precision!]}</strong>
              </Row>
              <span className="caption">{reason}</span>
            </button>
          </li>
        ))}
      </ol>
      {count < exceptions.length && (
        <LinkButton onClick={() => setCount(count + MORE_SHOWN)}>
          Show {formatNumber(Math.min(exceptions.length - count, MORE_SHOWN))} more
        </LinkButton>
      )}
      {overrides > 0 ? (
        <LinkButton onClick={() => void clearOverrides()}>
          Clear your {formatCount(overrides, 'choice')}
        </LinkButton>
      ) : (
        <p className="caption">Select a node to choose its precision yourself.</p>
      )}
    </Section>
  );
}

export function NodeSection({ node }: { readonly node: NodeId }) {
  const shown = useShown((state) => state.shown);
  const wish = useLatestWish();
  const isSearching = isRunning(useJob('precision.search'));
  const choices = shown?.byNode.get(node);
  if (!shown || !choices) return null;
  const target = shown.candidate.precision;
  const { precision, sensitivity } = summarise(choices);
  const { reason } = choices.find((choice) => choice.precision === precision)!;
  const names = choices.filter((choice) => choice.precision !== null).map(({ name }) => name);
  const forced = wish?.overrides?.findLast((each) => each.node === names[0])?.precision;
  const tabs = overridesUnder(target).map((id) => ({
    id,
    label: PRECISION_NAMES[id].replace(' weights', ''),
  }));
  return (
    <Section title="Precision" aside={`In the ${PRECISION_NAMES[target]} model`}>
      <Properties
        rows={[
          ['Computes in', precision && <strong key="precision">{PRECISION_NAMES[precision]}</strong>],
          ['Sensitivity', sensitivity !== null && formatError(sensitivity)],
        ]}
      />
      <p>{reason}</p>
      {choices.length > 1 && (
        <p className="caption">
          It stands for {formatCount(choices.length, 'node')}. The most exact one is shown.
        </p>
      )}
      {precision && (
        <Tabs
          label="Its precision"
          tabs={[{ id: 'auto', label: 'Automatic' }, ...tabs]}
          value={forced ?? 'auto'}
          onChange={(id) => id !== (forced ?? 'auto') && void override(names, id === 'auto' ? null : id)}
        />
      )}
      {isSearching && (
        <Row className="caption">
          <Spinner /> Converting again…
        </Row>
      )}
    </Section>
  );
}
