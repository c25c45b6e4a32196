import type { Model } from '../../../model/onnx/model.ts';
import type { CheckResult } from '../../check/result/contract.ts';
import type { QuantizeOptions } from '../../quantize/quantize.ts';
import { fixAll, type FixAllOptions, type FixAllResult } from '../fix-all.ts';
import { tryFp16 } from './to-fp16.ts';

/**
 * Fixes a model, and then converts it to FP16. A trial build takes three times the size of the weights, so the FP32
 * model gets one only if the FP16 model does not build: what the builder refuses is fixed before the conversion.
 */
export async function fixAndConvert(
  original: Model,
  options: FixAllOptions & Pick<QuantizeOptions, 'profiles'>,
): Promise<FixAllResult> {
  // The converter has built its result already.
  const builds = new WeakMap<Model, CheckResult>();
  const check: FixAllOptions['check'] = async (model, depth) => {
    const result = builds.get(model) ?? (await options.check(model, depth));
    if (depth.build && depth.locate !== false) builds.set(model, result);
    return result;
  };
  const convert = async (fixed: FixAllResult): Promise<FixAllResult> => {
    const attempt = await tryFp16(options.prover, fixed.model, {
      allowUnproved: options.allowUnproved,
      profiles: options.profiles,
      check,
      onProgress: ({ text }) => options.onProgress?.(`Converting to FP16. ${text}`),
    });
    const result = attempt.step.kept ? await fixAll(attempt.model, { ...options, check, fixes: [] }) : fixed;
    return { ...result, attempts: [...fixed.attempts, attempt] };
  };
  const parsed = await fixAll(original, { ...options, check: (model) => options.check(model, {}) });
  const converted = await convert(parsed);
  if (parsed.check.verdict !== 'parses' || converted.check.verdict === 'builds') return converted;

  const built = await fixAll(parsed.model, options);
  const attempts = [...parsed.attempts, ...built.attempts];
  if (built.model !== parsed.model) return convert({ ...built, attempts });
  const result = converted.model === parsed.model ? built : converted;
  return { ...result, attempts: [...attempts, converted.attempts.at(-1)!] };
}
