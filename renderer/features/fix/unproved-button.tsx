import type { FixStep } from '../../../app/tasks/fix/contract.ts';
import { Button } from '../../components/button.tsx';
import { confirm } from '../../components/dialog.tsx';
import { Row } from '../../components/layout.tsx';
import { useDocument } from '../../stores/document.ts';
import { startJob, useJob } from '../../stores/jobs.ts';
import { useIsBusy, useOffers } from './store.ts';

/** Asks for consent to one step that could not be proved, and tries it again with that consent. */
export function UnprovedButton({ step: { id, title, label } }: { readonly step: FixStep }) {
  const job = useJob('fix.apply', 'fix.all', 'fix.pinShapes');
  const offer = useOffers(({ offers }) => offers?.offers.find((each) => each.id === id));
  const isBusy = useIsBusy();
  // "Fix all" may have left out several, and the consent is for this one alone.
  const isOneOfMany: boolean = job?.name === 'fix.all';
  if (!job || (isOneOfMany && !offer)) return null;
  const apply = async () => {
    const { revision } = useDocument.getState().model!;
    const agreed = await confirm({
      title: 'Apply without a proof?',
      message: `Nothing shows that the model gives the same results after “${title}”. Compare its results with the original's yourself before you use it.`,
      action: 'Apply without a proof',
      danger: true,
    });
    if (!agreed) return;
    const again = { revision, allowUnproved: true };
    await (isOneOfMany
      ? startJob('fix.apply', { ...again, fix: id, blockers: offer!.blockers, consent: [label] }, title)
      : startJob(job.name, { ...job.params, ...again }, title));
  };
  return (
    <Row>
      <Button size="small" disabled={isBusy} onClick={() => void apply()}>
        Apply without a proof…
      </Button>
    </Row>
  );
}
