import { TriangleAlert } from 'lucide-react';
import { useState } from 'react';
import { releaseName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import type { EngineReport } from '../../../app/tasks/run/contract.ts';
import { describeContent, describeEngineTensor } from '../../../app/tasks/run/run-text.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { EmptyState } from '../../components/empty-state.tsx';
import { Properties, Stack } from '../../components/layout.tsx';
import { useCall } from '../../host/use-call.ts';
import { showDialog } from '../../stores/dialogs.ts';
import { formatBytes } from '../../text/format.ts';
import { baseName } from '../../text/paths.ts';
import { OwnWords } from './failure-view.tsx';

export function showEngineFile(path: string): void {
  showDialog((close) => <EngineFileDialog path={path} onClose={close} />);
}

const asksLeave = ({ faults }: EngineReport) => faults.some(({ rule }) => rule === 'host-code');

function EngineFileDialog({ path, onClose }: { readonly path: string; readonly onClose: () => void }) {
  const [allowHostCode, setAllowHostCode] = useState(false);
  const { value: report, failure } = useCall('build.inspect', { path, allowHostCode });
  const footer = (
    <>
      {report && asksLeave(report) && (
        <Button variant="danger" onClick={() => setAllowHostCode(true)}>
          I trust it: load it
        </Button>
      )}
      <Button data-autofocus onClick={onClose}>
        Close
      </Button>
    </>
  );
  return (
    <Dialog title={baseName(path)} description={path} width={600} footer={footer} onClose={onClose}>
      {report && <Report report={report} />}
      {failure && (
        <EmptyState icon={TriangleAlert} tone="warning" title="It cannot be inspected">
          {failure.message}
        </EmptyState>
      )}
      {!report && !failure && <EmptyState title="Loading the engine" />}
    </Dialog>
  );
}

function Report({ report }: { readonly report: EngineReport }) {
  const { bytes, builtWith, tensorrt, gpu, faults, messages, content } = report;
  const tensors = (isInput: boolean) =>
    content?.tensors
      .filter((tensor) => tensor.isInput === isInput)
      .map((tensor) => (
        <div key={tensor.name}>
          <code>{tensor.name}</code> {describeEngineTensor(tensor)}
        </div>
      ));
  return (
    <>
      <Callout
        tone={content ? 'success' : 'warning'}
        title={
          content
            ? `This engine loads on ${gpu?.name}`
            : asksLeave(report)
              ? 'This engine was not loaded'
              : 'This engine does not load here'
        }
      >
        <Stack gap={6}>
          {faults.map(({ rule, explanation, advice }) => (
            <p key={rule}>
              {explanation} {advice}
            </p>
          ))}
        </Stack>
      </Callout>
      <Properties
        rows={[
          ['Size', formatBytes(bytes)],
          ['Built by', builtWith && releaseName(builtWith)],
          ['Tried with', tensorrt && releaseName(tensorrt)],
          ['Inputs', tensors(true)],
          ['Outputs', tensors(false)],
          ...(content ? describeContent(content) : []),
        ]}
      />
      <OwnWords messages={messages} />
    </>
  );
}
