/**
 * The first bytes of a plan file. NVIDIA does not document them: the offsets are as seen in plans from
 * TensorRT 10.6 and TensorRT-RTX 1.4 to 1.7.
 */
import type { Release } from '../installations/installation.ts';

export const HEADER_BYTES = 64;
/** Far enough to hold the table of sections, which has 24 bytes for each. */
export const START_BYTES = 512;

export interface PlanHeader {
  /** Null for a layout that is not recognised, such as that of TensorRT 8. */
  readonly builtWith: Release | null;
  readonly declaredBytes: number | null;
}

const SIZE_AT = 16;
const VERSION_AT = 24;

/** Null when the bytes do not start a plan. */
export function readPlanHeader(start: Buffer): PlanHeader | null {
  if (!/^[fpv]trt/.test(start.toString('latin1', 0, 4))) return null;
  const unknown = { builtWith: null, declaredBytes: null };
  if (start.length < HEADER_BYTES) return unknown;
  const version = [...start.subarray(VERSION_AT, VERSION_AT + 4)];
  const major = version[0]!;
  const product = major === 1 ? 'tensorrt-rtx' : major >= 10 && major < 20 ? 'tensorrt' : null;
  if (!product || !/^[a-z]trt$/.test(start.toString('latin1', VERSION_AT + 4, VERSION_AT + 8)))
    return unknown;
  return {
    builtWith: { product, version: version.join('.') },
    declaredBytes: Number(start.readBigUInt64LE(SIZE_AT)),
  };
}

/** Whether the table lists a lean runtime or a plugin library. Its tags are written backwards. */
export function holdsHostCode(start: Buffer): boolean {
  return /^(?:.{8})+(?:NAEL|NGLP)\0{4}/s.test(start.toString('latin1'));
}

/** Ultralytics writes a length and that much JSON before the plan. Returns where the plan would then start. */
export function wrappedPlanOffset(start: Buffer): number | null {
  return start.length > 4 && start.toString('latin1', 4, 5) === '{' ? 4 + start.readUInt32LE(0) : null;
}
