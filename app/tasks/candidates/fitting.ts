/** Which precisions are worth a try, for a model, its data and the GPUs that the engine is for. */
import { AppError } from '../../base/errors.ts';
import { constantOf } from '../../model/onnx/constants.ts';
import { elementCount } from '../../model/onnx/data-type.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import type { BuildOptions } from '../../runtime/tensorrt/engine/build-flags.ts';
import { builderFeatures } from '../../runtime/tensorrt/engine/builder-features.ts';
import { canTarget, describeGpu, formatCapability } from '../../runtime/tensorrt/engine/engine-targets.ts';
import type { Gpu } from '../../runtime/tensorrt/engine/engine.ts';
import { releaseName, type Release } from '../../runtime/tensorrt/installations/installation.ts';
import { needsData, PRECISION_NAMES, type Precision, type Target } from '../quantize/result/contract.ts';
import { FIRST_CAPABILITY, type Candidate } from './contract.ts';

/** Both TensorRT-RTX's default targets and `ampere+` start here. */
const AMPERE = 80;
/** Smaller weights save time only where reading them takes most of it. GPT-2, a small language model, has 124 million. */
const MANY_WEIGHTS = 100e6;
const PRODUCTS = /^(MatMul|Gemm|Conv|ConvTranspose|Einsum|Attention)$/;

export interface Targets {
  readonly library: Release;
  readonly options: BuildOptions;
  readonly gpu: Gpu | null;
}

/** The types in the model are to be the types in the engine. */
export function stronglyTyped(library: Release, options: BuildOptions): BuildOptions {
  return {
    ...options,
    fp16: false,
    bf16: false,
    stronglyTyped: !builderFeatures(library).alwaysStronglyTyped,
  };
}

export function refuseUnsupported(precision: Precision, targets: Targets): void {
  const reason = whyUnsupported(precision, targets);
  if (reason) throw new AppError('bad-option', reason);
}

/** A full sentence, or null when every GPU that the engine is for computes in this precision. */
export function whyUnsupported(precision: Precision, { library, options, gpu }: Targets): string | null {
  const isPortable = library.product === 'tensorrt-rtx' && !options.useGpu;
  const oldest = isPortable
    ? Math.min(...(options.computeCapabilities.length ? options.computeCapabilities : [AMPERE]))
    : options.hardwareCompatibility === 'ampere+'
      ? AMPERE
      : (gpu?.computeCapability ?? Infinity);
  const first = FIRST_CAPABILITY[precision] ?? 0;
  if (oldest >= first) return null;
  const need = `${PRECISION_NAMES[precision]} needs compute capability ${formatCapability(first)} or later, and this engine must run on ${formatCapability(oldest)}.`;
  return isPortable ? `${need} Choose later GPUs as its targets (--computeCapabilities).` : need;
}

/** A clause, or null when this machine's GPU can load the engine. */
export function whyNotRunnable({ library, options }: Targets, gpu: Gpu): string | null {
  if (!canTarget(library, gpu)) return `${releaseName(library)} does not support the ${describeGpu(gpu)}`;
  const { computeCapabilities } = options;
  const isTarget = computeCapabilities.length
    ? computeCapabilities.includes(gpu.computeCapability)
    : library.product !== 'tensorrt-rtx' || options.useGpu || gpu.computeCapability >= AMPERE;
  return isTarget ? null : `the engine is not built for the ${describeGpu(gpu)}`;
}

export function computesIn(model: Model, precision: Precision): boolean {
  const wanted = precision === 'fp16' ? 'float16' : precision === 'bf16' ? 'bfloat16' : null;
  return !!wanted && inferShapes(indexModel(model)).types.some(({ dtype }) => dtype === wanted);
}

export interface Situation {
  readonly model: Model;
  readonly hasData: boolean;
  readonly measuresSpeed: boolean;
  /** Every precision is wanted, also one that is unlikely to be the fastest. */
  readonly all: boolean;
  readonly fp16: Candidate | undefined;
}

/** Why `auto` passes over a precision, as a full sentence. Each try costs a conversion and a build. */
export function whyNotWorthTrying(target: Target, situation: Situation): string | null {
  const { model, hasData, measuresSpeed, all, fp16 } = situation;
  const name = PRECISION_NAMES[target];
  if (target === 'fp16' || (all && (hasData || !needsData(target)))) return null;
  if (target !== 'bf16' && !hasData) return `${name} can only be judged on real inputs (--data).`;
  if (fp16?.verdict === 'unchecked') return `The error of ${name} could not be measured.`;
  if (!measuresSpeed) return `Only a GPU can tell whether ${name} would be faster.`;
  if (target === 'bf16') {
    const hasWideProducts = fp16?.conversion?.nodes.some(
      ({ op, precision, overridden }) => PRODUCTS.test(op) && precision === 'fp32' && !overridden,
    );
    const mayHelp = hasWideProducts || (fp16 && fp16.verdict !== 'holds');
    return mayHelp ? null : 'BF16 is no faster than FP16, and FP16 serves this model.';
  }
  if (needsData(target) || countMatrixWeights(model) >= MANY_WEIGHTS) return null;
  return `${name} save time only in a large language model.`;
}

function countMatrixWeights(model: Model): number {
  const index = indexModel(model);
  const products = index.nodes.filter(({ node }) => node.op === 'MatMul' || node.op === 'Gemm');
  const weights = [...new Set(products.flatMap(({ inputs }) => inputs))].map(
    (id) => id >= 0 && constantOf(index, id),
  );
  return weights.reduce((sum, weight) => sum + (weight ? elementCount(weight.dims) : 0), 0);
}
