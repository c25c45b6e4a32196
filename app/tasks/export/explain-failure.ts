/** Why an export failed: the check, on the model and the settings that TensorRT was given. */
import { indexModel, nodeLabel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import { checkModel } from '../check/check-model.ts';
import type { Blocker, Cause, CheckResult } from '../check/result/contract.ts';
import { withFixAdvice } from '../fix/fix-advice.ts';
import type { FailureCause } from './contract.ts';
import type { FailedExport, Watcher } from './export-engine.ts';

/** The verdict is `blocked`, or `unchecked` where TensorRT could give none, as for a node that needs a GPU. */
export async function explainFailure(
  worker: TensorRTWorker,
  failed: FailedExport,
  modelPath: string,
  { signal, onProgress }: Watcher = {},
): Promise<CheckResult> {
  const result = await checkModel(failed.model, {
    modelPath,
    toolchain: worker.toolchain,
    worker,
    build: failed.stage === 'build',
    settings: failed.settings,
    signal,
    onProgress: ({ text, fraction }) => onProgress?.({ text, fraction, phases: [] }),
  });
  if (result.verdict === 'blocked' || result.verdict === 'unchecked')
    return withFixAdvice(failed.model, result, { toolchain: worker.toolchain, signal });

  // The export failed all the same, so the verdict must not be that all is well.
  const shared = {
    rule: 'export-failed',
    stage: failed.stage,
    explanation: 'The export failed, but the same model built on a second try. So no node is at fault.',
    advice:
      'Try again. If it fails again, look at the free memory of the machine and the GPU, and at the timing cache.',
    modelIsWrong: false,
  };
  const blocker: Blocker = {
    ...shared,
    node: null,
    message: failed.messages.join('\n'),
    parserError: null,
    foundBy: 'log',
    relatedNodes: [],
    owners: [],
    tensors: [],
    upstream: null,
    source: null,
    cause: 0,
  };
  const cause: Cause = { ...shared, title: 'The export failed', blockers: [0], ops: [] };
  return { ...result, verdict: 'blocked', blockers: [blocker], causes: [cause] };
}

/** `checked` may be a converted copy of `original`, in which nodes keep their names but not their ids. */
export function failureCauses(result: CheckResult, checked: Model, original: Model): FailureCause[] {
  const describeNode = (id: number) => {
    const entry = indexModel(checked).nodes[id]!;
    const same = indexModel(original).nodes.filter(({ node }) => node.name && node.name === entry.node.name);
    return {
      id: checked === original ? id : same.length === 1 ? same[0]!.id : null,
      label: nodeLabel(entry),
    };
  };
  const causes = result.causes.map(({ rule, title, explanation, advice, blockers }) => {
    const nodes = blockers.flatMap((blocker) => result.blockers[blocker]!.node ?? []).map(describeNode);
    return { rule, title, explanation, advice, nodes };
  });
  const explanation = result.build.reason || result.parse.reason;
  return causes.length
    ? causes
    : [{ rule: 'unchecked', title: 'No verdict here', explanation, advice: '', nodes: [] }];
}
