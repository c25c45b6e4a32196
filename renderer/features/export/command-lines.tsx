import { useState } from 'react';
import type { DataChoice } from '../../../app/runtime/data/data-choice.ts';
import { dataFlags } from '../../../app/runtime/data/data-flags.ts';
import type { BuildSettings } from '../../../app/runtime/tensorrt/engine/settings.ts';
import type { ReadyForm } from '../../../app/session/api/export.ts';
import { trtexecCommand, trtscopeCommand } from '../../../app/tasks/export/command-line.ts';
import type { PrecisionWish } from '../../../app/tasks/record/contract.ts';
import { planFlags } from '../../../app/tasks/record/recipe-flags.ts';
import { CodeBlock } from '../../components/code.tsx';
import { Row, Stack } from '../../components/layout.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { baseName } from '../../text/paths.ts';
import { convertedModelPath } from './draft.ts';

interface Props {
  readonly form: ReadyForm;
  readonly settings: BuildSettings;
  /** What the export itself converts to. */
  readonly precision: PrecisionWish | null;
  readonly data: DataChoice | null;
  readonly enginePath: string;
}

const saveFirst = (path: string) => `This model is not on disk. Save it as ${baseName(path)} first.`;

/** It starts from the user's file, and makes the window's fixes and conversion again. */
function ourLine({ form: { command, recipe }, settings, precision: asked, data, enginePath }: Props) {
  const precision = asked ?? recipe?.precision ?? null;
  const plan = [...planFlags({ fix: recipe?.fix ?? null, precision }), ...(data ? dataFlags(data) : [])];
  const modelPath = recipe?.modelPath ?? command.modelPath;
  return {
    line: trtscopeCommand({ ...command, modelPath }, settings, enginePath, plan),
    notes: [
      !recipe && saveFirst(modelPath),
      precision?.overrides?.some((override) => override.precision !== 'fp32') &&
        'No flag holds a node in fewer bits than FP32. To repeat those choices too, give the engine’s record to --recipe.',
    ],
  };
}

/** NVIDIA's tool neither fixes nor converts, so its line names a model that has been saved. */
function theirLine(program: string, { form, settings, precision, enginePath }: Props) {
  const converts = precision !== null && precision.target !== 'fp32';
  const modelPath = converts ? convertedModelPath(form, precision.target) : form.command.modelPath;
  return {
    line: trtexecCommand(program, { ...form.command, modelPath }, settings, enginePath),
    notes: [
      converts
        ? `${program} cannot convert a model. Convert it in the Precision panel, and save it as ${baseName(modelPath)} first.`
        : !form.onDisk && saveFirst(modelPath),
      form.rewrittenForPlugins &&
        `${program} will refuse this model’s RoI nodes: trtscope maps them to its plugins as it builds.`,
    ],
  };
}

export function CommandLines(props: Props) {
  const nvidia = props.form.tensorrt.product === 'tensorrt-rtx' ? 'tensorrt_rtx' : 'trtexec';
  const [program, setProgram] = useState('trtscope');
  const { line, notes } = program === 'trtscope' ? ourLine(props) : theirLine(nvidia, props);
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
      {notes.map(
        (note) =>
          note && (
            <p key={note} className="muted">
              {note}
            </p>
          ),
      )}
    </Stack>
  );
}
