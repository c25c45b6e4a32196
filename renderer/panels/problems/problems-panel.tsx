import { ChevronDown, ChevronUp, Unplug } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import type { CheckResult, UncheckedReason, Warning } from '../../../app/tasks/check/result/contract.ts';
import { uncheckedReason } from '../../../app/tasks/check/result/result.ts';
import { IconButton, LinkButton } from '../../components/button.tsx';
import { EmptyState } from '../../components/empty-state.tsx';
import { Properties, Section, Spacer } from '../../components/layout.tsx';
import { StatusIcon, ToneIcon } from '../../components/status.tsx';
import { useConnection } from '../../host/client.ts';
import { useCheck } from '../../stores/check.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { selectTensor } from '../../stores/selection.ts';
import { Advice } from '../blocker-details.tsx';
import { NodeList } from '../node-list.tsx';
import { canStep, stepToBlocker } from './blocker-steps.ts';
import { CauseCard } from './cause-card.tsx';
import { ChangesSection } from './changes-section.tsx';
import { ProblemCard } from './problem-card.tsx';
import styles from './problems.module.css';
import { VerdictCard } from './verdict-card.tsx';

const UNCHECKED_TITLES: Partial<Record<UncheckedReason['kind'], string>> = {
  'needs-gpu': 'Needs a GPU to tell',
  'unknown-type': 'Reads a tensor of unknown type',
  'dead-branch': 'In a branch that never runs',
  'unused-function': 'In a function that nothing calls',
  'not-reached': 'Not reached by the parser',
  cancelled: 'The check was cancelled',
};
const MOST_LINKS = 10;

interface UncheckedGroup {
  readonly title: string;
  readonly texts: Set<string>;
  readonly nodes: NodeId[];
}

function groupUnchecked(result: CheckResult): UncheckedGroup[] {
  const groups = new Map<string, UncheckedGroup>();
  for (const node of result.nodeStates.keys()) {
    const reason = uncheckedReason(result, node);
    const title = reason && UNCHECKED_TITLES[reason.kind];
    if (!title) continue;
    if (!groups.has(title)) groups.set(title, { title, texts: new Set(), nodes: [] });
    groups.get(title)!.texts.add(reason.text);
    groups.get(title)!.nodes.push(node);
  }
  return [...groups.values()];
}

/** What a panel shows in place of the check's findings. */
export function NoVerdict() {
  const isConnected = useConnection(({ status }) => status === 'connected');
  return isConnected ? (
    <EmptyState title="Asking TensorRT…" />
  ) : (
    <EmptyState icon={Unplug} title="No verdict">
      The model is checked again when the connection is back.
    </EmptyState>
  );
}

export function ProblemsPanel({ model }: { readonly model: ModelView }) {
  const result = useCheck((check) => check.result);
  const unchecked = useMemo(() => (result ? groupUnchecked(result) : []), [result]);
  if (!result) return <NoVerdict />;
  const { causes, warnings, usedVCPluginLibraries } = result;
  const steps = canStep() && (
    <>
      <IconButton
        size="small"
        icon={ChevronUp}
        label="Previous blocker"
        shortcut="Shift+N"
        onClick={() => stepToBlocker(-1)}
      />
      <IconButton
        size="small"
        icon={ChevronDown}
        label="Next blocker"
        shortcut="N"
        onClick={() => stepToBlocker(1)}
      />
    </>
  );
  return (
    <>
      <VerdictCard model={model} result={result} />
      <ChangesSection title={model.document.cause === 'edit' ? 'Since the last edit' : 'Since the reload'} />
      <Group title="Blockers, by cause" aside={steps}>
        {causes.map((cause) => (
          <CauseCard
            // One rule makes a cause for each of its remedies.
            key={`${cause.stage} ${cause.rule} ${result.blockers[cause.blockers[0]!]!.advice}`}
            model={model}
            result={result}
            cause={cause}
          />
        ))}
      </Group>
      <Group title="Warnings">
        {warnings.map((warning, index) => (
          <WarningCard key={index} model={model} warning={warning} />
        ))}
      </Group>
      <Group title="Unchecked">
        {unchecked.map(({ title, texts, nodes }) => (
          <ProblemCard
            key={title}
            icon={<StatusIcon status="unchecked" />}
            title={title}
            count={nodes.length}
            suggestOpen={causes.length === 0}
          >
            <p>{texts.size === 1 ? [...texts][0] : 'Select a node to see what stands in its way.'}</p>
            <NodeList model={model} label={`Nodes: ${title}`} nodes={nodes} maxRows={6} />
          </ProblemCard>
        ))}
      </Group>
      {usedVCPluginLibraries.length > 0 && (
        <Section title="Plugin libraries that a version-compatible engine needs">
          <Properties
            rows={usedVCPluginLibraries.map((path) => ['Library', <code key={path}>{path}</code>])}
          />
        </Section>
      )}
      {!result.progress &&
        result.parse.outcome === 'parses' &&
        causes.length + warnings.length + unchecked.length === 0 && (
          <p className={styles.allClear}>No blockers and no warnings.</p>
        )}
    </>
  );
}

function Group({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: readonly ReactNode[];
}) {
  if (children.length === 0) return null;
  return (
    <section className={styles.group}>
      <div className={styles.groupTitle}>
        <h3>{title}</h3>
        <Spacer />
        {aside}
      </div>
      <ul aria-label={title}>{children}</ul>
    </section>
  );
}

function WarningCard({ model, warning }: { model: ModelView; warning: Warning }) {
  const { title, explanation, advice, nodes, tensors } = warning;
  return (
    <ProblemCard
      icon={<ToneIcon tone="warning" />}
      title={title}
      count={nodes.length || tensors.length}
      suggestOpen={false}
    >
      <p>{explanation}</p>
      <Advice>{advice}</Advice>
      {nodes.length > 0 ? (
        <NodeList model={model} label={`Nodes: ${title}`} nodes={nodes} maxRows={6} />
      ) : (
        tensors.slice(0, MOST_LINKS).map((tensor) => (
          <LinkButton key={tensor} className="truncate" onClick={() => selectTensor(tensor)}>
            Go to {model.graph.tensors[tensor]!.name}
          </LinkButton>
        ))
      )}
    </ProblemCard>
  );
}
