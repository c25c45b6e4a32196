import { useMemo } from 'react';
import type { Blocker, Cause, CheckResult } from '../../../app/tasks/check/result/contract.ts';
import { LinkButton } from '../../components/button.tsx';
import { Disclosure, Row, Stack } from '../../components/layout.tsx';
import { ToneIcon } from '../../components/status.tsx';
import { contributions } from '../../features/registry.ts';
import { Slot } from '../../features/slot.tsx';
import { nodeName, type ModelView } from '../../stores/model-view.ts';
import { select, selectNode, useSelection } from '../../stores/selection.ts';
import { formatNumber } from '../../text/format.ts';
import { Advice, AllowFolder, BlockerEvidence } from '../blocker-details.tsx';
import { Name, NodeList } from '../node-list.tsx';
import { placeOf } from './blocker-place.ts';
import { ProblemCard, ProblemRow } from './problem-card.tsx';

const MOST_OPS = 4;
const MOST_WITHOUT_NODE = 20;
const STAGE_NOTES = { file: 'In the files', parse: '', build: 'In the builder' } as const;

function subtitleOf({ stage, ops }: Cause): string {
  const names = ops
    .slice(0, MOST_OPS)
    .map(({ op, count }) => (ops.length > 1 ? `${op} ×${formatNumber(count)}` : op));
  if (ops.length > MOST_OPS) names.push(`${ops.length - MOST_OPS} more`);
  return [STAGE_NOTES[stage], names.join(', ')].filter(Boolean).join(' · ');
}

interface CauseCardProps {
  readonly model: ModelView;
  readonly result: CheckResult;
  readonly cause: Cause;
}

export function CauseCard({ model, result, cause }: CauseCardProps) {
  const blockers = useMemo(() => cause.blockers.map((index) => result.blockers[index]!), [cause, result]);
  const nodes = useMemo(
    () => [...new Set(blockers.flatMap(({ node }) => node ?? []))].sort((a, b) => a - b),
    [blockers],
  );
  const holdsSelection = useSelection(
    ({ selection }) => selection?.kind === 'node' && nodes.includes(selection.id),
  );
  const withoutNode = blockers.filter(({ node }) => node === null);
  const folders = [...new Set(blockers.flatMap(({ folder }) => folder ?? []))];
  const actions = (
    <Row wrap gap={6}>
      {folders.map((folder) => (
        <AllowFolder key={folder} folder={folder} />
      ))}
      <Slot parts={contributions('causeActions')} props={{ model, cause }} />
    </Row>
  );

  // All that there is to say of a single node, the inspector says.
  if (blockers.length === 1 && nodes[0] !== undefined) {
    const name = nodeName(model.graph, nodes[0]);
    const { op } = model.graph.nodes[nodes[0]]!;
    return (
      <ProblemRow
        icon={<ToneIcon tone="error" />}
        title={cause.title}
        subtitle={<Name>{name.includes(op) ? name : `${name} · ${op}`}</Name>}
        selected={holdsSelection}
        onSelect={() => selectNode(nodes[0]!)}
      >
        {actions}
      </ProblemRow>
    );
  }
  return (
    <ProblemCard
      icon={<ToneIcon tone="error" />}
      title={cause.title}
      subtitle={subtitleOf(cause)}
      count={blockers.length}
      suggestOpen={holdsSelection || result.causes.length === 1 || cause.stage === 'file'}
    >
      <p>{cause.explanation}</p>
      {/* The inspector has the advice for a node, and would show it twice side by side. */}
      {cause.advice &&
        (nodes.length > 0 ? (
          <Disclosure title="What to do">
            <p>{cause.advice}</p>
          </Disclosure>
        ) : (
          <Advice>{cause.advice}</Advice>
        ))}
      {actions}
      {withoutNode.slice(0, MOST_WITHOUT_NODE).map((blocker, index) => (
        <BlockerWithoutNode key={index} model={model} cause={cause} blocker={blocker} />
      ))}
      {withoutNode.length > MOST_WITHOUT_NODE && (
        <p className="muted">and {formatNumber(withoutNode.length - MOST_WITHOUT_NODE)} more</p>
      )}
      {nodes.length > 0 && (
        <NodeList model={model} label={`Nodes: ${cause.title}`} nodes={nodes} maxRows={5} />
      )}
      {nodes.length > 1 && (
        <LinkButton onClick={() => select({ kind: 'group', title: cause.title, nodes })}>
          Select all {formatNumber(nodes.length)}
        </LinkButton>
      )}
    </ProblemCard>
  );
}

/** One that has a place is told in the inspector. One that has none can only be told here. */
function BlockerWithoutNode({ model, cause, blocker }: { model: ModelView; cause: Cause; blocker: Blocker }) {
  const place = placeOf(blocker);
  if (place) {
    const name = place.kind === 'tensor' ? model.graph.tensors[place.id]!.name : 'the first node involved';
    return (
      <LinkButton className="truncate" onClick={() => select(place)}>
        Go to {name}
      </LinkButton>
    );
  }
  return (
    <Stack gap={6}>
      {blocker.explanation !== cause.explanation && <p>{blocker.explanation}</p>}
      <BlockerEvidence blocker={blocker} />
    </Stack>
  );
}
