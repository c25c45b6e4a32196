import { Flame, SearchCheck } from 'lucide-react';
import { objectionTo } from '../../../app/tasks/run/run-text.ts';
import { runCommand } from '../../commands/registry.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { CodeBlock, CopyButton } from '../../components/code.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Disclosure, Row, Spacer } from '../../components/layout.tsx';
import { useDocument } from '../../stores/document.ts';
import { showPanel } from '../../stores/panels.ts';
import { formatBytes, formatCount, formatDuration } from '../../text/format.ts';
import { baseName } from '../../text/paths.ts';
import { Candidates } from './account-view.tsx';
import { CallerButtons } from './caller-dialog.tsx';
import { CommandLines } from './command-lines.tsx';
import { showLayerOverlay, useLayers } from './layer-overlay.ts';
import { rangeRows, RecordRows } from './record-rows.tsx';
import { RunSummary } from './run-summary.tsx';
import { backToForm, type Built } from './store.ts';

export const OBJECTIONS = {
  wrong: 'The engine’s results are wrong',
  unchecked: 'The engine did not run',
};

export function ResultView({ built, onClose }: { readonly built: Built; readonly onClose: () => void }) {
  const { engine, form, objection, run, account, precision, data } = built;
  // A later run, on other inputs, may find fault with an engine that is saved already.
  const fault = objection ?? (run && objectionTo(run) === 'wrong' ? 'wrong' : null);
  const layers = useLayers();
  const showOnGraph = () => {
    onClose();
    showPanel('bottom', 'engine');
    showLayerOverlay('time');
  };
  const isOnScreen = useDocument(({ model }) => !built.cut && model?.revision === built.revision);
  const findCause = () => {
    onClose();
    runCommand('values.compareExported');
  };
  const footer = (
    <>
      <Button variant="ghost" onClick={backToForm}>
        Change the settings
      </Button>
      <Spacer />
      {fault === 'wrong' && isOnScreen && (
        <Button icon={SearchCheck} onClick={findCause}>
          Find the cause
        </Button>
      )}
      {layers && (
        <Button icon={Flame} onClick={showOnGraph}>
          {fault ? 'Show the layers' : 'Show the layers on the graph'}
        </Button>
      )}
      <Button data-autofocus variant="primary" onClick={onClose}>
        {fault ? 'Close' : 'Done'}
      </Button>
    </>
  );
  const { profiles } = engine.settings;
  return (
    <Dialog
      title={fault ? OBJECTIONS[fault] : 'Engine exported'}
      description={
        objection
          ? `Nothing was written to ${baseName(built.enginePath)}, and any earlier engine is as it was.`
          : undefined
      }
      width={640}
      footer={footer}
      onClose={onClose}
    >
      {fault && <RunSummary built={built} />}
      <Callout
        tone={fault ? 'neutral' : 'success'}
        title={`${baseName(engine.path)}: ${formatBytes(engine.bytes)}, built in ${formatDuration(engine.buildMilliseconds)}`}
      >
        <Row gap={4}>
          <span className="mono">{engine.path}</span>
          <CopyButton text={engine.path} label="Copy the path" />
        </Row>
      </Callout>
      <RecordRows
        rows={[
          ...account.rows,
          ['Runs on', engine.runsOn],
          ['Loads in', engine.loadsIn],
          ['Precision', engine.precision],
          ...rangeRows(profiles),
          ['Embeds', engine.embeddedPlugins.join(', ')],
        ]}
      />
      <Candidates account={account} />
      {!fault && <RunSummary built={built} />}
      {engine.warnings.length > 0 && (
        <Disclosure title={`${formatCount(engine.warnings.length, 'warning')} from TensorRT`}>
          <CodeBlock label="the warnings">{engine.warnings.join('\n')}</CodeBlock>
        </Disclosure>
      )}
      {!fault && <CallerButtons enginePath={engine.path} />}
      <CommandLines
        form={form}
        settings={engine.settings}
        precision={precision}
        data={data}
        enginePath={objection ? built.enginePath : engine.path}
      />
    </Dialog>
  );
}
