import { Flame } from 'lucide-react';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { CodeBlock, CopyButton } from '../../components/code.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Disclosure, Properties, Row, Spacer } from '../../components/layout.tsx';
import { showPanel } from '../../stores/panels.ts';
import { formatBytes, formatCount, formatDuration } from '../../text/format.ts';
import { baseName } from '../../text/paths.ts';
import { CommandLines } from './command-lines.tsx';
import { showLayerOverlay, useLayers } from './layer-overlay.ts';
import { ProfileRanges } from './profile-ranges.tsx';
import { RunSummary } from './run-summary.tsx';
import { backToForm, type Built } from './store.ts';

export function ResultView({ built, onClose }: { readonly built: Built; readonly onClose: () => void }) {
  const { engine, form } = built;
  const layers = useLayers();
  const showOnGraph = () => {
    onClose();
    showPanel('bottom', 'engine');
    showLayerOverlay('time');
  };
  const footer = (
    <>
      <Button variant="ghost" onClick={backToForm}>
        Change the settings
      </Button>
      <Spacer />
      {layers && (
        <Button icon={Flame} onClick={showOnGraph}>
          Show the layers on the graph
        </Button>
      )}
      <Button data-autofocus variant="primary" onClick={onClose}>
        Done
      </Button>
    </>
  );
  const { profiles } = engine.settings;
  return (
    <Dialog title="Engine exported" width={640} footer={footer} onClose={onClose}>
      <Callout
        tone="success"
        title={`${baseName(engine.path)}: ${formatBytes(engine.bytes)}, built in ${formatDuration(engine.buildMilliseconds)}`}
      >
        <Row gap={4}>
          <span className="mono">{engine.path}</span>
          <CopyButton text={engine.path} label="Copy the path" />
        </Row>
      </Callout>
      <Properties
        rows={[
          ['Runs on', engine.runsOn],
          ['Loads in', engine.loadsIn],
          ['Precision', engine.precision],
          ['Takes', profiles.length > 0 && <ProfileRanges key="takes" profiles={profiles} />],
          ['Embeds', engine.embeddedPlugins.join(', ')],
        ]}
      />
      <RunSummary built={built} />
      {engine.warnings.length > 0 && (
        <Disclosure title={`${formatCount(engine.warnings.length, 'warning')} from TensorRT`}>
          <CodeBlock label="the warnings">{engine.warnings.join('\n')}</CodeBlock>
        </Disclosure>
      )}
      <CommandLines form={form} settings={engine.settings} enginePath={engine.path} />
    </Dialog>
  );
}
