import { byteRange, type InferredType } from '../../../app/model/shapes/types/inferred-type.ts';
import { formatBytes } from '../../text/format.ts';

/** The most that a tensor takes; null while an open dimension leaves that without limit. */
export function mostBytes(type: InferredType): number | null {
  const high = byteRange(type, new Map())?.[1] ?? Infinity;
  return Number.isFinite(high) ? high : null;
}

/** `602 kB`, `≤ 1.2 MB`, or nothing. */
export function byteText(type: InferredType): string {
  const [low, high] = byteRange(type, new Map()) ?? [0, Infinity];
  return Number.isFinite(high) ? `${low === high ? '' : '≤ '}${formatBytes(high)}` : '';
}
