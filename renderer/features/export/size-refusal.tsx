import { useEffect, useRef } from 'react';
import type { SizeRefusal, Subject } from '../../../app/tasks/export/contract.ts';
import { writeFields } from '../../../app/tasks/export/profile-fields.ts';
import { Button, LinkButton } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { selectNode } from '../../stores/selection.ts';
import type { FieldProps } from './field-props.ts';

interface Props extends FieldProps {
  readonly subject: Subject;
  readonly refusal: SizeRefusal;
  readonly onClose: () => void;
}

/** Why the export did not start, with the nearest sizes that do run. */
export function SizeRefusalCallout({ subject, refusal, form, draft, change, onClose }: Props) {
  const { profile, node, message, offer } = refusal;
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    box.current?.scrollIntoView({ block: 'nearest' });
    box.current?.querySelector('button')?.focus();
  }, [refusal]);

  const showNode = () => {
    onClose();
    selectNode(node.id);
  };
  const accept = () => {
    // The button goes with the callout, and would take the focus with it.
    box.current?.closest('form')?.querySelector<HTMLElement>('[type=submit]')?.focus();
    change({ profiles: draft.profiles.with(profile, writeFields(form.inputs, offer!.profile)) });
  };
  const actions = (
    <>
      {offer && (
        <Button size="small" onClick={accept}>
          Use these sizes
        </Button>
      )}
      {!subject.cut && <LinkButton onClick={showNode}>Go to the node</LinkButton>}
    </>
  );
  const title =
    draft.profiles.length > 1
      ? `Profile ${profile} does not fit the model`
      : 'These sizes do not fit the model';
  return (
    <div ref={box} role="alert">
      <Callout tone="error" title={title} actions={actions}>
        <p>{message}</p>
        {offer && <p>It runs with {offer.change}.</p>}
      </Callout>
    </div>
  );
}
