import * as z from 'zod/mini';
import { KNOWN_DATA_TYPES } from '../../model/onnx/data-type.ts';
import {
  CHANNEL_ORDERS,
  IMAGE_FILTERS,
  IMAGE_FITS,
  IMAGE_LAYOUTS,
  NORMALISATION_NAMES,
} from '../../runtime/data/images/image-settings.ts';
import { settingsSchema } from '../../runtime/tensorrt/engine/settings-schema.ts';
import { PARSER_FLAG_NAMES } from '../../runtime/tensorrt/library/parser-flags.ts';
import { TARGETS } from '../quantize/result/contract.ts';
import { RECORD_VERSION, type EngineRecord } from './contract.ts';

const text = z.string();
const texts = z.array(text);
const number = z.number();
const count = z.int().check(z.gte(0));
const budget = number.check(z.gte(0));
const error = z.nullable(number);
const precision = z.enum(['fp32', ...TARGETS]);
const label = z.enum(['exact', 'approximate', 'changes-interface']);
const list = <Shape extends z.core.$ZodLooseShape>(shape: Shape) => z.array(z.object(shape));
const orNull = <Shape extends z.core.$ZodLooseShape>(shape: Shape) => z.nullable(z.object(shape));
const some = <Shape extends z.core.$ZodLooseShape>(shape: Shape) => z.partial(z.object(shape));

const file = { name: text, bytes: count, sha256: z.nullable(text) };
const tensors = list({
  name: text,
  dtype: z.enum(KNOWN_DATA_TYPES),
  shape: z.array(z.union([count, text, z.null()])),
  isShapeTensor: z.boolean(),
});

const recipe = z.object({
  fix: orNull({ consent: z.array(label), allowUnproved: z.boolean(), skip: texts }),
  precision: orNull({
    target: z.enum(['auto', 'fp32', ...TARGETS]),
    maxError: z.optional(budget),
    keepFp32: z.optional(texts),
    overrides: z.optional(list({ node: text, precision, reason: z.optional(text) })),
    calibration: z.optional(
      some({
        clip: z.enum(['max', 'percentile', 'least-squares']),
        percentile: number,
        smoothing: number,
        biasCorrection: z.boolean(),
        blockSize: count,
      }),
    ),
  }),
  data: orNull({
    name: text,
    path: z.nullable(text),
    image: some({
      height: count,
      width: count,
      fit: z.enum(IMAGE_FITS),
      shorterSide: count,
      filter: z.enum(IMAGE_FILTERS),
      layout: z.enum(IMAGE_LAYOUTS),
      channels: z.enum(CHANNEL_ORDERS),
      normalisation: z.enum(NORMALISATION_NAMES),
      mean: z.array(number),
      std: z.array(number),
    }),
  }),
  unrepeatable: texts,
});

export const recordSchema: z.ZodMiniType<EngineRecord> = z.object({
  schemaVersion: z.literal(RECORD_VERSION),
  trtscope: text,
  engine: z.object(file),
  model: z.object({ ...file, weights: list(file) }),
  tensorrt: z.object({
    product: z.enum(['tensorrt', 'tensorrt-rtx']),
    version: text.check(z.regex(/^\d+(\.\d+)*$/)),
  }),
  targets: z.object({
    runsOn: text,
    loadsIn: text,
    platform: text,
    gpu: orNull({ name: text, computeCapability: count }),
  }),
  inputs: tensors,
  outputs: tensors,
  paddedOutputs: list({ output: text, axis: count, count: text }),
  lengthInputs: list({ input: text, output: text }),
  settings: settingsSchema,
  parserFlags: z.partialRecord(z.enum(PARSER_FLAG_NAMES), z.boolean()),
  plugins: list({ name: text, embedded: z.boolean() }),
  fixes: list({
    id: text,
    title: text,
    label,
    proof: z.enum(['proved', 'failed', 'unprovable']),
    byRegions: z.optional(z.literal(true)),
    interfaceChanges: texts,
  }),
  precision: text,
  conversion: orNull({
    target: precision,
    maxError: budget,
    error,
    nodes: z.partialRecord(precision, texts),
    explanation: text,
  }),
  run: orNull({
    gpu: text,
    data: z.nullable(text),
    inputs: list({ name: text, shape: z.array(count) }),
    medianMilliseconds: number,
    p99Milliseconds: number,
    agreement: z.enum(['matches', 'wrong', 'unknown']),
    maxError: budget,
    outputs: list({ name: text, error }),
    overheads: list({ kind: z.enum(['reformat', 'unfused-qdq']), nodes: texts, milliseconds: number }),
  }),
  recipe,
});
