import { isStandardDomain } from './attributes.ts';
import type { Node } from './model.ts';

/** `Conv` for ONNX's own operators, `com.microsoft.FastGelu` for others. */
export function operatorKey({ domain, op }: Node): string {
  return isStandardDomain(domain) ? op : `${domain}.${op}`;
}

/** Looks a node's operator up in a table. An operator may be called `constructor`. */
export function forOperator<T>(table: Readonly<Record<string, T>>, node: Node): T | undefined {
  const key = operatorKey(node);
  return Object.hasOwn(table, key) ? table[key] : undefined;
}

export function inMicrosoftDomain<T>(table: Readonly<Record<string, T>>): Record<string, T> {
  return Object.fromEntries(Object.entries(table).map(([op, item]) => [`com.microsoft.${op}`, item]));
}
