/** An engine file, as TensorRT and the engine's record describe it. */
import { Cpu, FolderOpen, TriangleAlert } from 'lucide-react';
import { useState } from 'react';
import { releaseName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import { recordPathOf } from '../../../app/tasks/record/contract.ts';
import type { EngineReport } from '../../../app/tasks/run/contract.ts';
import { describeRecord, describeRecordedTensors } from '../../../app/tasks/run/record-text.ts';
import { describeContent, describeEngineTensor, wasNotTried } from '../../../app/tasks/run/run-text.ts';
import { runCommand } from '../../commands/registry.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { EmptyState } from '../../components/empty-state.tsx';
import { Row, Stack } from '../../components/layout.tsx';
import { useCall } from '../../host/use-call.ts';
import { showDialog } from '../../stores/dialogs.ts';
import { formatBytes } from '../../text/format.ts';
import { baseName } from '../../text/paths.ts';
import { useTensorRT } from '../tensorrt/store.ts';
import { CallerButtons } from './caller-dialog.tsx';
import styles from './export.module.css';
import { OwnWords } from './failure-view.tsx';
import { RecordRows } from './record-rows.tsx';

/** Over whatever is open. */
export function showEngineFile(path: string): void {
  showDialog((close) => (
    <Dialog
      title={baseName(path)}
      description={path}
      width={640}
      footer={
        <Button data-autofocus onClick={close}>
          Close
        </Button>
      }
      onClose={close}
    >
      <EngineFile path={path} />
    </Dialog>
  ));
}

/** For an engine that was opened in place of a model. */
export function EnginePage({ path }: { readonly path: string }) {
  return (
    <Stack role="region" aria-label="Engine file" gap={14} className={styles.page}>
      <Row gap={12}>
        <Cpu size={26} strokeWidth={1.6} className="muted" aria-hidden />
        <div>
          <h1>{baseName(path)}</h1>
          <p className="mono muted">{path}</p>
        </div>
      </Row>
      <EngineFile path={path} />
      <Row wrap className={styles.pageEnd}>
        <p className="muted">An engine has no graph to show. Open its ONNX model for that.</p>
        <Button icon={FolderOpen} onClick={() => runCommand('file.open')}>
          Open a model…
        </Button>
      </Row>
    </Stack>
  );
}

function EngineFile({ path }: { readonly path: string }) {
  const [allowHostCode, setAllowHostCode] = useState(false);
  const installation = useTensorRT(({ toolchain }) => toolchain?.installation?.id);
  const { value: report, failure } = useCall('build.inspect', { path, allowHostCode }, installation);
  if (failure) {
    return (
      <EmptyState icon={TriangleAlert} tone="warning" title="It cannot be inspected">
        {failure.message}
      </EmptyState>
    );
  }
  if (!report) return <EmptyState title="Reading the engine" />;
  const { bytes, builtWith, tensorrt, messages, content, record, ignored } = report;
  const loaded = content?.tensors.map(
    (tensor) =>
      [tensor.isInput ? 'Input' : 'Output', `${tensor.name} ${describeEngineTensor(tensor)}`] as const,
  );
  const isTriedByAnother = tensorrt && releaseName(tensorrt) !== (builtWith && releaseName(builtWith));
  return (
    <>
      <Loading report={report} onTrust={() => setAllowHostCode(true)} />
      {ignored && (
        <Callout tone="warning" title="Its record was not used">
          {ignored}
        </Callout>
      )}
      <Stack gap={6}>
        <RecordRows
          rows={[
            ['Size', formatBytes(bytes)],
            ['Built by', builtWith ? releaseName(builtWith) : ''],
            ['Tried with', isTriedByAnother ? releaseName(tensorrt) : ''],
            ...(loaded ?? (record ? describeRecordedTensors(record) : [])),
            ...(content ? describeContent(content) : []),
            ...(record ? describeRecord(record) : []),
          ]}
        />
        {!ignored && (
          <p className="caption">
            {record
              ? `From ${baseName(recordPathOf(path))}, whose hash fits this engine.`
              : 'No record lies beside it. An engine that trtscope exports has one, which describes it without a GPU.'}
          </p>
        )}
      </Stack>
      {record && <CallerButtons enginePath={path} />}
      <OwnWords messages={messages} />
    </>
  );
}

function Loading({ report, onTrust }: { readonly report: EngineReport; readonly onTrust: () => void }) {
  const { content, faults, gpu } = report;
  if (content) return <Callout tone="success" title={`This engine loads on ${gpu?.name}`} />;
  const trust = faults.some(({ rule }) => rule === 'host-code') && (
    <Button size="small" variant="danger" onClick={onTrust}>
      I trust it: load it
    </Button>
  );
  return (
    <Callout
      tone={wasNotTried(report) ? 'neutral' : 'warning'}
      title={wasNotTried(report) ? 'This engine was not loaded' : 'This engine does not load here'}
      actions={trust}
    >
      <Stack gap={6}>
        {faults.map(({ rule, explanation, advice }) => (
          <p key={rule}>
            {explanation} {advice}
          </p>
        ))}
      </Stack>
    </Callout>
  );
}
