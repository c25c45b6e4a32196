import { AppError } from '../../base/errors.ts';
import type { Model } from '../../model/onnx/model.ts';
import { findCandidates } from '../../tasks/candidates/find-candidates.ts';
import { PRECISION_NAMES, type Precision } from '../../tasks/quantize/result/contract.ts';
import type { Handlers } from '../api/api.ts';
import type { PrecisionCalls } from '../api/precision.ts';
import { chosenData } from '../document/chosen-data.ts';
import { conversionAttempt } from '../document/conversion-step.ts';
import { checkOf } from '../document/revision-check.ts';
import type { Revision } from '../document/revision.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import type { Workspace } from '../document/workspace.ts';
import { keepSearch, nodeChoices, precisionState, searchOf } from '../precision/search.ts';
import { timingSettings } from '../precision/timing-settings.ts';

function unconverted({ conversion, model }: Revision): Model {
  if (!conversion) return model;
  if (conversion.after === model) return conversion.before;
  const name = PRECISION_NAMES[conversion.candidate.precision];
  throw new AppError('converted', `The model was changed after its conversion to ${name}. Undo that first.`);
}

function candidateOf(revision: Revision, wanted: Precision) {
  const search = searchOf(revision);
  const candidate = search?.report.candidates.find(({ precision }) => precision === wanted);
  if (!search || !candidate)
    throw new AppError('no-candidate', 'There is no such candidate. Convert the model again.');
  return { search, candidate };
}

function adopt(revision: Revision, precision: Precision): void {
  const { search, candidate } = candidateOf(revision, precision);
  const { conversion } = revision;
  if (precision === 'fp32') return conversion ? revision.undo(conversion.position) : undefined;
  if (candidate.verdict === 'exceeds' || candidate.verdict === 'failed')
    throw new AppError('over-budget', candidate.reason);
  const attempt = conversionAttempt(search, candidate, search.models.get(precision)!);
  checkOf(revision.append([attempt], conversion?.position)).buildOnceParsed();
}

export function precisionService(workspace: Workspace): Handlers<PrecisionCalls> {
  const tell = (revision: Revision) => revision.publish('precision.changed', precisionState(revision));
  workspace.events.on('revision', tell);

  return {
    async 'precision.search'({ revision: number, wish, thenUse }, { signal, progress }) {
      const revision = workspace.require(number);
      const { file, document } = revision;
      const [model, data] = [unconverted(revision), chosenData(document).choice];
      const settings = await timingSettings(workspace, number, wish, signal);
      using worker = toolchainOf(workspace).createWorker();
      using found = await findCandidates(
        worker,
        { file, model, wish, data, ...settings, all: true },
        { signal, onProgress: ({ text, fraction }) => progress({ text, fraction, phases: [] }) },
      );
      signal.throwIfAborted();
      keepSearch(document, { model, wish, data, report: found.report, models: found.models });
      tell(revision);
      const again = found.report.candidates.find(({ precision }) => precision === thenUse);
      if (again?.verdict === 'holds') adopt(revision, again.precision);
    },

    'precision.nodes'({ revision: number, precision }) {
      const revision = workspace.require(number);
      return nodeChoices(revision, candidateOf(revision, precision).candidate);
    },

    'precision.use': ({ revision, precision }) => adopt(workspace.require(revision), precision),
  };
}
