import { useState } from 'react';
import { builderFeatures, convertsToFp16 } from '../../../app/runtime/tensorrt/engine/builder-features.ts';
import type { BuildSettings } from '../../../app/runtime/tensorrt/engine/settings.ts';
import { trtexecCommand, trtscopeCommand } from '../../../app/tasks/export/command-line.ts';
import type { ExportForm } from '../../../app/tasks/export/contract.ts';
import { CodeBlock } from '../../components/code.tsx';
import { Row, Stack } from '../../components/layout.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { baseName } from '../../text/paths.ts';
import { convertedModelPath } from './draft.ts';

interface Props {
  readonly form: ExportForm;
  readonly settings: BuildSettings;
  readonly enginePath: string;
}

export function CommandLines({ form, settings, enginePath }: Props) {
  const { command, tensorrt, onDisk } = form;
  const nvidia = tensorrt.product === 'tensorrt-rtx' ? 'tensorrt_rtx' : 'trtexec';
  const [program, setProgram] = useState('trtscope');
  const isOurs = program === 'trtscope';
  // NVIDIA's tool would build FP32 from the original, so its line names the converted model.
  const needsConversion = !isOurs && convertsToFp16(builderFeatures(tensorrt), settings);
  const modelPath = needsConversion ? convertedModelPath(form) : command.modelPath;
  const line = isOurs
    ? trtscopeCommand(command, settings, enginePath)
    : trtexecCommand(
        nvidia,
        { ...command, modelPath },
        { ...settings, fp16: settings.fp16 && !needsConversion },
        enginePath,
      );
  return (
    <Stack gap={6}>
      <Row>
        <Tabs
          label="Program"
          tabs={['trtscope', nvidia].map((id) => ({ id, label: id }))}
          value={program}
          onChange={setProgram}
        />
      </Row>
      <CodeBlock label="the command">{line}</CodeBlock>
      {needsConversion && (
        <p className="muted">
          {nvidia} cannot convert a model. Convert it to FP16 and save it as {baseName(modelPath)} first.
        </p>
      )}
      {!isOurs && form.rewrittenForPlugins && (
        <p className="muted">
          {nvidia} will refuse this model’s RoI nodes: trtscope maps them to its plugins as it builds.
        </p>
      )}
      {!onDisk && !needsConversion && (
        <p className="muted">This model is not on disk. Save it as {baseName(modelPath)} first.</p>
      )}
    </Stack>
  );
}
