import type { ExportFailure, FailureCause, Subject } from '../../../app/tasks/export/contract.ts';
import { Button, LinkButton } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { CodeBlock } from '../../components/code.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { JobView } from '../../components/job-view.tsx';
import { Disclosure, Row, Stack } from '../../components/layout.tsx';
import { useDocument } from '../../stores/document.ts';
import { useJob } from '../../stores/jobs.ts';
import { selectNode } from '../../stores/selection.ts';
import { backToForm } from './store.ts';

const MOST_MESSAGES = 40;
const MOST_NODES = 5;

export function OwnWords({
  messages,
  open,
}: {
  readonly messages: readonly string[];
  readonly open?: boolean;
}) {
  return (
    messages.length > 0 && (
      <Disclosure title="TensorRT’s own words" defaultOpen={open}>
        <CodeBlock label="the messages">{messages.slice(0, MOST_MESSAGES).join('\n')}</CodeBlock>
      </Disclosure>
    )
  );
}

interface Props {
  readonly subject: Subject;
  readonly failure: ExportFailure;
  readonly onClose: () => void;
}

export function FailureView({ subject, failure, onClose }: Props) {
  const search = useJob('build.explain');
  const isOnScreen = useDocument(({ model }) => model?.revision === subject.revision && !subject.cut);
  const show = (node: number) => {
    onClose();
    selectNode(node);
  };
  const footer = (
    <>
      <Button onClick={backToForm}>Change the settings</Button>
      <Button data-autofocus variant="primary" onClick={onClose}>
        Close
      </Button>
    </>
  );
  return (
    <Dialog
      title="The build failed"
      description="Nothing was written, and any earlier engine is as it was."
      width={640}
      footer={footer}
      onClose={onClose}
    >
      <JobView job={search} />
      {search?.result?.map((cause, index) => (
        <CauseCallout key={index} cause={cause} onNode={isOnScreen ? show : null} />
      ))}
      <OwnWords messages={failure.messages} open />
    </Dialog>
  );
}

function CauseCallout({
  cause,
  onNode,
}: {
  readonly cause: FailureCause;
  readonly onNode: ((node: number) => void) | null;
}) {
  const { title, explanation, advice, nodes } = cause;
  return (
    <Callout tone="error" title={title}>
      <Stack gap={6}>
        <p>{explanation}</p>
        <p>{advice}</p>
        <Row wrap>
          {nodes.slice(0, MOST_NODES).map(({ id, label }, index) =>
            id !== null && onNode ? (
              <LinkButton key={index} onClick={() => onNode(id)}>
                Go to {label}
              </LinkButton>
            ) : (
              <code key={index}>{label}</code>
            ),
          )}
          {nodes.length > MOST_NODES && `and ${nodes.length - MOST_NODES} more`}
        </Row>
      </Stack>
    </Callout>
  );
}
