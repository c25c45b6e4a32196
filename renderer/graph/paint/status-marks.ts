/** The small sign on a card's corner, as the page and the painter both draw it. */
import { formatNumber } from '../../text/format.ts';
import { STATUSES, type Tints } from '../scene/tints.ts';

export interface StatusMark {
  readonly status: 'supported' | 'unsupported' | 'unchecked';
  /** How many blockers the card holds. Shown after the glyph. */
  readonly count: string;
}

/** Path data around the origin: a tick, a cross and a question mark. */
export const GLYPHS: Readonly<Record<StatusMark['status'], string>> = {
  supported: 'M-2.6 .2l1.8 1.9 3.4-4',
  unsupported: 'M-2.5-2.5l5 5m0-5l-5 5',
  unchecked: 'M-2-1.9c.3-2.2 4-2.2 4 0 0 1.4-2 1.4-2 2.7m0 2.6v.1',
};

/** Diameters. Most nodes are supported, so that sign is the quiet one. */
export const MARK_SIZE = { supported: 12, unsupported: 16, unchecked: 14 };

export function statusMarkOf({ status, blockersInside }: Tints, box: number): StatusMark | null {
  if (blockersInside[box]) return { status: 'unsupported', count: formatNumber(blockersInside[box]) };
  const own = STATUSES[status[box]!];
  return own && own !== 'pending' ? { status: own, count: '' } : null;
}
