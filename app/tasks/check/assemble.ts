/** Reads a `CheckResult` off the check's state. */
import { MAIN_SCOPE } from '../../model/onnx/model-index.ts';
import { groupByCause } from './causes.ts';
import type { CheckState } from './check-state.ts';
import { isIrrelevant, nodeStates } from './node-states.ts';
import { findRegions } from './regions.ts';
import type {
  CheckProgress,
  CheckResult,
  ParseVerdict,
  Rename,
  TensorRTType,
  Verdict,
} from './result/contract.ts';
import { statusOfState } from './result/result.ts';

export interface Tally {
  readonly tensorrt: CheckResult['tensorrt'];
  readonly progress: CheckProgress | null;
  /** Whether a parse of all that could be parsed has succeeded. */
  readonly parseFinished: boolean;
  readonly parse: Pick<ParseVerdict, 'parses' | 'probes' | 'milliseconds'>;
  readonly build: { readonly builds: number; readonly milliseconds: number };
}

export function assembleResult(checkState: CheckState, tally: Tally): CheckResult {
  const { original } = checkState.facts.working;
  const states = nodeStates(checkState);
  const counts = { supported: 0, unsupported: 0, unchecked: 0 };
  for (const state of states.nodeStates) counts[statusOfState(state)]++;

  const open =
    states.uncheckedReasons.find((reason) => !isIrrelevant(reason)) ??
    (tally.parseFinished ? null : checkState.rest);
  const blocked = checkState.findings.some(({ stage }) => stage !== 'build');
  const parse: ParseVerdict = {
    outcome: blocked ? 'blocked' : open ? 'unchecked' : 'parses',
    reason: open?.text ?? '',
    ...tally.parse,
  };
  let verdict: Verdict = parse.outcome;
  if (checkState.findings.length) verdict = 'blocked';
  else if (verdict === 'parses' && checkState.build.outcome !== 'not-tried')
    verdict = checkState.build.outcome;

  return {
    tensorrt: tally.tensorrt,
    progress: tally.progress,
    verdict,
    parse,
    build: { ...checkState.build, ...tally.build },
    counts,
    ...states,
    ...tensorTypes(checkState),
    renames: tally.parse.parses ? renames(checkState) : [],
    ...groupByCause(original, checkState.findings),
    warnings: [...checkState.warnings],
    subgraphs: findRegions(original, (node) => statusOfState(states.nodeStates[node])),
    parserSubgraphs: checkState.parserSubgraphs,
    usedVCPluginLibraries: checkState.vcPluginLibraries,
  };
}

/** A function's tensors show the types of its first call, as `getLayerOutputTensor` does. */
function tensorTypes({ facts }: CheckState): Pick<CheckResult, 'types' | 'tensorTypes'> {
  const types: TensorRTType[] = [];
  const positions = new Map<string, number>();
  const typeOf = facts.working.original.tensors.map(() => -1);
  facts.observed.forEach((type, tensor) => {
    if (!type) return;
    const key = type.dtype + type.shape.join();
    if (!positions.has(key)) positions.set(key, types.push(type) - 1);
    for (const origin of facts.working.tensorOrigins(tensor)) {
      if (typeOf[origin] === -1) typeOf[origin] = positions.get(key)!;
    }
  });
  return { types, tensorTypes: typeOf };
}

function renames({ facts, networkInputs }: CheckState): Rename[] {
  const { scopes, tensors } = facts.working.original;
  return scopes[MAIN_SCOPE]!.inputs.flatMap((tensor) => {
    const own = tensors[tensor]!.name;
    const name = `__${own}`;
    if (!tensors[tensor]!.isOutput || !networkInputs.some((input) => input.name === name)) return [];
    const explanation = `"${own}" is both an input and an output, which TensorRT does not allow. In the engine the input is called "${name}", and the output keeps the name.`;
    return [{ tensor, name, explanation }];
  });
}
