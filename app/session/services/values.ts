import { existsSync } from 'node:fs';
import { join, parse } from 'node:path';
import { AppError } from '../../base/errors.ts';
import { resolveTypedPath } from '../../base/files/typed-path.ts';
import { writeWhole } from '../../base/files/write-whole.ts';
import { per } from '../../base/per-owner.ts';
import { constantOf } from '../../model/onnx/constants.ts';
import { refuseToReplaceModel } from '../../model/onnx/protect-model.ts';
import { encodeNpy } from '../../runtime/data/npy.ts';
import { holdsNumbers } from '../../runtime/stepwise/value.ts';
import { readTensor } from '../../tasks/run/values/measure-values.ts';
import { saveRepro } from '../../tasks/run/values/save-repro.ts';
import type { RunOptions } from '../../tasks/run/values/values-run.ts';
import type { CallContext, Handlers } from '../api/api.ts';
import type { TensorChoice, ValuesCalls } from '../api/values.ts';
import type { Revision } from '../document/revision.ts';
import type { Workspace } from '../document/workspace.ts';
import { Elements } from '../values/elements.ts';
import { runRevision, type Run } from '../values/run.ts';

interface Kept {
  run: Run | null;
  /** The one tensor that is being looked at. */
  open: { readonly key: string; readonly elements: Elements } | null;
}

const keptFor = per((_owner: Revision): Kept => ({ run: null, open: null }));

function runOptions({ signal, progress }: CallContext): RunOptions {
  return { signal, onProgress: (step) => progress({ ...step, phases: [] }) };
}

async function currentRun(revision: Revision): Promise<Run> {
  const { run } = keptFor(revision);
  if (run && (await run.isCurrent())) return run;
  throw new AppError('no-run', 'A file of the last run has changed. Run the model again.');
}

function weightOf({ index }: Revision, id: number) {
  const weight = constantOf(index, id);
  if (weight && holdsNumbers(weight.dtype)) return weight;
  throw new AppError('no-values', 'Only a dense tensor of real numbers can be opened.');
}

/** A new folder, so that nothing of the user's is replaced. */
function freeFolder(stem: string): string {
  let folder = stem;
  for (let count = 2; existsSync(folder); count++) folder = `${stem}-${count}`;
  return folder;
}

export function valuesService(workspace: Workspace): Handlers<ValuesCalls> {
  async function open(choice: TensorChoice, signal: AbortSignal): Promise<Elements> {
    const revision = workspace.require(choice.revision);
    const kept = keptFor(revision);
    const key = JSON.stringify('weight' in choice ? choice.weight : [choice.name, choice.sample]);
    if (kept.open?.key === key) return kept.open.elements;
    const tensor =
      'weight' in choice
        ? weightOf(revision, choice.weight)
        : await readTensor(revision.model, (await currentRun(revision)).data, choice, {
            signal: AbortSignal.any([signal, revision.signal]),
          });
    signal.throwIfAborted();
    kept.open = { key, elements: new Elements(tensor) };
    return kept.open.elements;
  }

  return {
    async 'values.run'({ revision, against }, context) {
      const current = workspace.require(revision);
      const run = await runRevision(current, against, runOptions(context));
      context.signal.throwIfAborted();
      Object.assign(keptFor(current), { run, open: null });
      return run.view;
    },

    'values.isCurrent': ({ revision }) => keptFor(workspace.require(revision)).run?.isCurrent() ?? false,

    'values.findings': ({ revision, tensor }) =>
      keptFor(workspace.require(revision)).run?.findings(tensor) ?? [],

    async 'values.reproduce'({ revision, culprit: position, parent }, context) {
      const current = workspace.require(revision);
      const { comparison } = await currentRun(current);
      const culprit = comparison?.result.culprits[position];
      if (!culprit) throw new AppError('no-repro', 'The last run has no such culprit.');
      const repro = await comparison.reproduce(culprit, runOptions(context));
      const stem = join(resolveTypedPath(parent), `${parse(current.file.name).name}.culprit`);
      return saveRepro(repro, freeFolder(stem));
    },

    async 'values.open'(choice, { signal }) {
      const { dtype, dims } = (await open(choice, signal)).tensor;
      const { run } = keptFor(workspace.require(choice.revision));
      return { dtype, dims, sampleName: 'sample' in choice ? run!.data.sampleName(choice.sample) : null };
    },

    'values.heatMap': async (asked, { signal }) => (await open(asked, signal)).heatMap(asked.plane, signal),

    'values.numbers': async (asked, { signal }) => ({
      ...asked.part,
      texts: (await open(asked, signal)).texts(asked.plane, asked.part),
    }),

    'values.findPeak': async (choice, { signal }) => (await open(choice, signal)).findPeak(signal),

    async 'values.save'(asked, { signal }) {
      const path = resolveTypedPath(asked.path);
      await refuseToReplaceModel(path, workspace.require(asked.revision).file);
      await writeWhole(path, encodeNpy((await open(asked, signal)).tensor));
    },
  };
}
