import { X } from 'lucide-react';
import { groupBy } from '../../../app/base/group-by.ts';
import { IconButton } from '../../components/button.tsx';
import { Disclosure, Section, Stack } from '../../components/layout.tsx';
import { ToneIcon, type Tone } from '../../components/status.tsx';
import { onCheck } from '../../stores/check.ts';
import { documentPart, revisionPart, useDocument } from '../../stores/document.ts';
import { usePanels, showPanel } from '../../stores/panels.ts';
import { select } from '../../stores/selection.ts';
import { toast } from '../../stores/toasts.ts';
import { formatCount, formatNumber } from '../../text/format.ts';
import { Name, NameLink } from '../node-list.tsx';
import {
  compareBlockers,
  type BlockerChanges,
  type ChangedBlocker,
  type Checked,
} from './blocker-changes.ts';

const MOST_LISTED = 100;

const useChanges = revisionPart<{ changes: BlockerChanges | null }>({ changes: null });
const useAnswers = documentPart<Record<'previous' | 'latest', Checked | null>>({
  previous: null,
  latest: null,
});

/** Compares each full answer with the last one for the previous revision of the same file. */
export function followBlockerChanges(): void {
  onCheck((result) => {
    const { model } = useDocument.getState();
    if (!model || !result?.tensorrt || result.progress) return;
    if (result.uncheckedReasons.some(({ kind }) => kind === 'cancelled')) return;
    const { graph, document } = model;
    const answers = useAnswers.getState();
    const isNewRevision = answers.latest?.graph !== graph;
    const [previous, latest] = [isNewRevision ? answers.latest : answers.previous, { graph, result }];
    useAnswers.setState({ previous, latest });
    const changes = previous && compareBlockers(previous, latest);
    useChanges.setState({ changes });
    if (changes && isNewRevision && document.cause === 'reload' && usePanels.getState().side !== 'problems') {
      const message = `Reloaded: ${formatCount(changes.went.length, 'blocker')} went, ${formatNumber(changes.came.length)} came.`;
      toast('info', message, { label: 'Show', run: () => showPanel('side', 'problems') });
    }
  });
}

export function ChangesSection({ title }: { readonly title: string }) {
  const changes = useChanges((state) => state.changes);
  if (!changes) return null;
  const dismiss = (
    <IconButton
      size="small"
      icon={X}
      label="Dismiss the changes"
      onClick={() => useChanges.setState({ changes: null })}
    />
  );
  return (
    <Section title={title} aside={dismiss}>
      {changes.went.length + changes.came.length === 0 && <p>No blocker went, and none came.</p>}
      <ChangeList tone="success" verb="went" blockers={changes.went} />
      <ChangeList tone="error" verb="came" blockers={changes.came} linked />
      <ChangeList tone="warning" verb="can no longer be checked" blockers={changes.hidden} />
    </Section>
  );
}

interface ChangeListProps {
  readonly tone: Tone;
  readonly verb: string;
  readonly blockers: readonly ChangedBlocker[];
  /** Only those of the revision on screen have a place in it. */
  readonly linked?: boolean;
}

function ChangeList({ tone, verb, blockers, linked }: ChangeListProps) {
  if (blockers.length === 0) return null;
  const byCause = groupBy(blockers.slice(0, MOST_LISTED), ({ cause }) => cause);
  const title = (
    <>
      <ToneIcon tone={tone} size={13} /> {formatCount(blockers.length, 'blocker')} {verb}
    </>
  );
  return (
    <Disclosure title={title} defaultOpen={blockers.length <= 5}>
      {[...byCause].map(([cause, listed]) => (
        <Stack key={cause} gap={2}>
          <small className="muted">{cause}</small>
          {listed.map(({ subject, place }, index) =>
            linked && place ? (
              <NameLink key={index} name={subject || 'The model'} onClick={() => select(place)} />
            ) : (
              <Name key={index}>{subject || 'The model'}</Name>
            ),
          )}
        </Stack>
      ))}
      {blockers.length > MOST_LISTED && (
        <p className="muted">and {formatNumber(blockers.length - MOST_LISTED)} more</p>
      )}
    </Disclosure>
  );
}
