/** Exporters name a dimension that depends on others by its formula: `past + seq`, `2*s0`, `((s1 - 1)//2) + 1`. */

const TOKEN = /\/\/|[\w.]+|\S/g;
const NAME = /^[A-Za-z_]/;
/** Longer than any formula that an exporter writes. It keeps the recursion shallow. */
const MAX_TOKENS = 200;

type Operation = (...operands: number[]) => number;

const SUMS = new Map<string, Operation>([
  ['+', (a, b) => a + b],
  ['-', (a, b) => a - b],
]);
const PRODUCTS = new Map<string, Operation>([
  ['*', (a, b) => a * b],
  ['/', (a, b) => a / b],
  ['//', (a, b) => Math.floor(a / b)],
  ['%', (a, b) => a - b * Math.floor(a / b)],
]);
const FUNCTIONS = new Map<string, Operation>([
  ['floor', Math.floor],
  ['ceil', Math.ceil],
  ['ceiling', Math.ceil],
  ['min', Math.min],
  ['max', Math.max],
  ['mod', PRODUCTS.get('%')!],
]);

/** The names that a formula is written in. None for a plain name. */
export function operandsOf(name: string): string[] {
  const tokens: string[] = name.match(TOKEN) ?? [];
  if (tokens.length < 2) return [];
  return [...new Set(tokens.filter((token, at) => NAME.test(token) && tokens[at + 1] !== '('))];
}

/** Null for a name that is no formula, for an operand that has no size, and for a result that is no whole number. */
export function evaluateFormula(
  name: string,
  sizeOf: (operand: string) => number | undefined,
): number | null {
  const tokens: string[] = name.match(TOKEN) ?? [];
  if (operandsOf(name).length === 0 || tokens.length > MAX_TOKENS) return null;
  let at = 0;
  const take = (token: string) => tokens[at] === token && ++at > 0;
  const chain = (operations: Map<string, Operation>, operand: () => number) => {
    let value = operand();
    while (operations.has(tokens[at] ?? '')) value = operations.get(tokens[at++]!)!(value, operand());
    return value;
  };
  const sum = (): number => chain(SUMS, () => chain(PRODUCTS, factor));
  const applied = (operation: Operation | undefined) => {
    const operands = [sum()];
    while (take(',')) operands.push(sum());
    return take(')') && operation ? operation(...operands) : NaN;
  };
  const factor = (): number => {
    if (take('-')) return -factor();
    if (take('(')) return applied((value) => value);
    const token = tokens[at++] ?? '?';
    if (take('(')) return applied(FUNCTIONS.get(token.toLowerCase()));
    return NAME.test(token) ? (sizeOf(token) ?? NaN) : Number(token);
  };
  const value = sum();
  // Adding zero turns -0 into 0.
  return at === tokens.length && Number.isSafeInteger(value) ? value + 0 : null;
}
