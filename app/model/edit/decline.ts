/** Thrown by a rewrite that cannot handle its node. The node then stays as it is, and the reason is shown. */
export class Declined extends Error {}

/** `reason` completes "It cannot be applied because …". */
export function decline(reason: string): never {
  throw new Declined(reason);
}
