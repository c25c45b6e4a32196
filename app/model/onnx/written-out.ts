/** Functions that call each other twice make a small file that doubles with each level when it is inlined. */
import { enforceLimit } from './limits.ts';
import type { LocalFunction, Model, Node } from './model.ts';
import { bodiesOf } from './walk.ts';

/** TensorRT finds a function by its name alone, and ONNX by its domain and overload too. */
const LOOKUPS: readonly ((name: string, of: Node | LocalFunction) => string)[] = [
  (name) => name,
  (name, { domain, overload = '' }) => `${name}\0${domain}\0${overload}`,
];

/** Follows every call without making anything, and stops at the limit. */
export function limitWrittenOut({ graph, functions }: Model): void {
  for (const keyOf of functions.length ? LOOKUPS : []) {
    const callees = new Map(functions.toReversed().map((each) => [keyOf(each.name, each), each]));
    const entered = new Set<LocalFunction>();
    // A function in this list marks the end of a call to it.
    const ahead: (Node | LocalFunction)[] = [...graph.nodes];
    let [nodes, calls] = [0, 0];
    for (let next; (next = ahead.pop());) {
      if (!('op' in next)) {
        entered.delete(next);
        continue;
      }
      for (const body of bodiesOf(next)) for (const node of body.nodes) ahead.push(node);
      const callee = callees.get(keyOf(next.op, next));
      // A function that calls itself is never inlined.
      const isInlined = callee !== undefined && !entered.has(callee);
      enforceLimit('writtenOut', isInlined ? ++calls : ++nodes);
      if (!isInlined) continue;
      entered.add(callee);
      ahead.push(callee);
      for (const node of callee.nodes) ahead.push(node);
    }
  }
}
