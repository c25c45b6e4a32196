/**
 * Names the fix in the advice of every blocker that has one. No rule speaks of fixes itself, so an explanation can
 * neither miss a fix nor promise one that would decline.
 */
import { formatNumber } from '../../base/counts.ts';
import { customOutputsOf } from '../../model/declarations/declared-shapes.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { CheckOptions } from '../check/check-model.ts';
import type { CheckResult } from '../check/result/contract.ts';
import type { FixInfo, FixLabel } from './definition/fix-info.ts';

const CONSENT_FLAGS: Readonly<Record<FixLabel, string>> = {
  exact: '',
  approximate: ' --allow-approximate',
  'changes-interface': ' --allow-interface-change',
};

type AdviceOptions = Pick<CheckOptions, 'toolchain' | 'signal' | 'shapes'>;

export async function withFixAdvice(
  model: Model,
  result: CheckResult,
  options: AdviceOptions,
): Promise<CheckResult> {
  if (result.blockers.every(({ stage }) => stage === 'file')) return result;
  const firstFixes = await firstFixesFor(model, result, options);
  const advised = (advice: string, blockers: readonly number[]) => {
    const offers = blockers.flatMap((blocker) => firstFixes.get(blocker) ?? []);
    if (offers.length === 0) return advice;
    const fixes = Array.from(
      new Set(offers),
      ({ title, label }) => `"${title}" ("trtscope fix${CONSENT_FLAGS[label]}")`,
    );
    const apply = `apply the ${fixes.length > 1 ? 'fixes' : 'fix'} ${fixes.join(' and ')}.`;
    return offers.length === blockers.length
      ? `A${apply.slice(1)} Or: ${advice}`
      : `For ${formatNumber(offers.length)} of these ${formatNumber(blockers.length)}, ${apply} For the others: ${advice}`;
  };
  return {
    ...result,
    blockers: result.blockers.map((blocker, at) => ({ ...blocker, advice: advised(blocker.advice, [at]) })),
    causes: result.causes.map((cause) => ({ ...cause, advice: advised(cause.advice, cause.blockers) })),
  };
}

/** By blocker. The fixes are loaded only now, so that the check of a good model does not wait for them. */
async function firstFixesFor(
  model: Model,
  { blockers }: CheckResult,
  { toolchain, signal, shapes }: AdviceOptions,
): Promise<Map<number, FixInfo>> {
  const [{ OnnxRuntime }, { FIXES }, { Planner, targetsOf }, { Prover }] = await Promise.all([
    import('../../runtime/onnx-runtime/onnx-runtime.ts'),
    import('./catalogue.ts'),
    import('./plan-fix.ts'),
    import('./proof/prover.ts'),
  ]);
  using runtime = new OnnxRuntime();
  const planner = new Planner(
    new Prover(runtime, {}, signal),
    customOutputsOf(toolchain.customOps.declarations),
    shapes && { model, types: shapes().types },
  );
  const found = new Map<number, FixInfo>();
  let targets = targetsOf(indexModel(model), blockers);
  // In the order in which "fix" tries them when it is given no consent, and then when it is.
  for (const fix of FIXES.toSorted((a, b) => Number(a.label !== 'exact') - Number(b.label !== 'exact'))) {
    if (targets.length === 0) break;
    const plan = await planner.plan(fix, model, targets);
    for (const blocker of plan.change ? plan.blockers : []) found.set(blocker, fix);
    targets = targets.filter(({ blocker }) => !found.has(blocker));
  }
  return found;
}
