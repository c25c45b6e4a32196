import { OctagonX, TriangleAlert } from 'lucide-react';
import { useState } from 'react';
import type { Subject } from '../../../app/tasks/export/contract.ts';
import { Button } from '../../components/button.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { EmptyState } from '../../components/empty-state.tsx';
import { useCall } from '../../host/use-call.ts';
import { useCheck } from '../../stores/check.ts';
import { useDocument } from '../../stores/document.ts';
import { isRunning, useJob } from '../../stores/jobs.ts';
import { showPanel } from '../../stores/panels.ts';
import { useOffers } from '../fix/store.ts';
import { OverBudgetView } from './account-view.tsx';
import { BuildingView } from './building-view.tsx';
import { FailureView, OwnWords } from './failure-view.tsx';
import { FixView } from './fix-view.tsx';
import { FormView } from './form-view.tsx';
import { ResultView } from './result-view.tsx';
import { useBuilt, useExport } from './store.ts';

interface Props {
  readonly subject: Subject;
  readonly onClose: () => void;
}

export function ExportDialog({ subject: asked, onClose }: Props) {
  const job = useJob('build.export');
  const outcome = useExport(({ showsOutcome }) => (showsOutcome ? job : null));
  const built = useBuilt();
  const revision = useDocument(({ model }) => model?.revision);
  // The form follows a reload of the model. A piece belongs to the revision that it was cut from.
  const subject = asked.cut && asked.revision === revision ? asked : { revision: revision ?? 0 };
  const { value: form, failure } = useCall('build.prepare', revision === undefined ? null : subject);
  const isUnchecked = useCheck(
    ({ result }) => !subject.cut && result?.verdict === 'unchecked' && !result.progress,
  );
  const isFixing = isRunning(useJob('fix.all'));
  const hasFixes = useOffers(({ offers }) => !!offers?.offers.length);
  const isBlocked = useCheck(({ result }) => result?.verdict === 'blocked');
  // A verdict that comes while the form is being filled must not take the form away.
  const [fixesFirst, setFixesFirst] = useState(isFixing || (isBlocked && hasFixes));
  const showProblems = () => {
    onClose();
    showPanel('side', 'problems');
  };

  if (job && isRunning(job)) return <BuildingView job={job} onClose={onClose} />;
  if (outcome?.result?.status === 'failed')
    return <FailureView subject={outcome.params} failure={outcome.result} onClose={onClose} />;
  if (outcome?.result?.status === 'exceeds')
    return <OverBudgetView account={outcome.result.account} onClose={onClose} />;
  if (outcome && built) return <ResultView built={built} onClose={onClose} />;
  const isUnparsed = form?.status === 'failed';
  if (!subject.cut && (isFixing || (isBlocked && (fixesFirst || isUnparsed)))) {
    const skip = form?.status === 'ready' ? () => setFixesFirst(false) : null;
    return <FixView onSkip={skip} onProblems={showProblems} onClose={onClose} />;
  }
  if (form?.status === 'ready') {
    const fix = !subject.cut && isBlocked && hasFixes ? () => setFixesFirst(true) : null;
    return <FormView subject={subject} form={form} refused={outcome} onFix={fix} onClose={onClose} />;
  }

  const footer = (
    <>
      <Button onClick={onClose}>Close</Button>
      {form && !subject.cut && (
        <Button data-autofocus variant="primary" onClick={showProblems}>
          Show the problems
        </Button>
      )}
    </>
  );
  return (
    <Dialog key={form ? 'refused' : 'waiting'} title="Export engine" footer={footer} onClose={onClose}>
      {failure && (
        <EmptyState icon={TriangleAlert} tone="warning" title="No engine can be built here">
          {failure.message}
        </EmptyState>
      )}
      {form && (
        <>
          <EmptyState
            icon={OctagonX}
            tone="error"
            title={
              isUnchecked
                ? 'TensorRT gives no verdict here'
                : `This ${subject.cut ? 'piece' : 'model'} is blocked`
            }
          >
            {form.stage === 'file'
              ? form.messages.join(' ')
              : 'TensorRT’s parser refuses it, so there is no network to build an engine from.'}
          </EmptyState>
          {form.stage !== 'file' && <OwnWords messages={form.messages} />}
        </>
      )}
      {!form &&
        !failure &&
        (revision === undefined ? (
          <p>Open a model to export it.</p>
        ) : (
          <EmptyState title="Asking TensorRT for the model’s inputs" />
        ))}
    </Dialog>
  );
}
