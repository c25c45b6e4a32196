import { literalPattern } from '../../text/literal-pattern.ts';

export const FIELDS = ['name', 'op', 'tensor', 'type', 'shape', 'status'] as const;
export type Field = (typeof FIELDS)[number];

/** One text per row in each column. A node's several outputs are on several lines. */
export type Columns = Readonly<Record<Field, readonly string[]>>;

export interface Query {
  readonly text: string;
  readonly isRegex: boolean;
}

interface Term {
  readonly fields: readonly Field[];
  readonly pattern: RegExp;
  readonly negated: boolean;
}

const STATUSES = /^(supported|unsupported|unchecked)$/i;
const ALIASES: Readonly<Record<string, Field>> = { operator: 'op', dtype: 'type', is: 'status' };
/** Spaces part the terms, except inside quotes or a shape's brackets, which need not be closed yet. */
const TERM = /(?:"[^"]*"?|\[[^\]]*\]?|[^\s"[])+/g;

/** `1x3x224`, `1×3` and `[1, 3` all name whole dimensions, so that `3` does not find `384`. */
function shapePattern(text: string): string {
  const dims = text
    .replace(/^\[|\]$/g, '')
    .split(/\s*(?:[,×]|(?<=\d)x|x(?=\d))\s*/i)
    .map((dim) => dim.trim())
    .filter(Boolean);
  const start = text.startsWith('[') ? '^\\[' : '(?<!\\w)';
  const end = text.endsWith(']') ? '\\]$' : /\d$/.test(text) ? '(?!\\d)' : '';
  return start + dims.map(literalPattern).join(', ') + end;
}

function parseTerm(word: string, isRegex: boolean): Term | null {
  const [, minus = '', prefix = '', rest = ''] = /^(-?)([a-z]+):(.*)$/is.exec(word) ?? [];
  const named = FIELDS.find(
    (field) => field === prefix.toLowerCase() || field === ALIASES[prefix.toLowerCase()],
  );
  // Any other colon is part of a name, as in `onnx::Conv_12` or `dense:0`.
  const value = (named ? rest : word).replaceAll('"', '');
  if (value === '') return null;
  const looksLikeShape = !isRegex && /^(\[|\d+([x×,]\d+)+$)/i.test(value);
  const field = named ?? (STATUSES.test(value) ? 'status' : looksLikeShape ? 'shape' : null);

  let source = literalPattern(value);
  if (isRegex && !STATUSES.test(value)) source = value;
  else if (field === 'shape') source = shapePattern(value);
  else if (field === 'status' || field === 'type') source = `^${source}`;
  return {
    fields: field ? [field] : ['name', 'op', 'tensor', 'type'],
    pattern: new RegExp(source, 'im'),
    negated: named !== undefined && minus === '-',
  };
}

/** The rows that match every term, those named exactly so first. Throws a `SyntaxError` for a bad expression. */
export function findRows(columns: Columns, { text, isRegex }: Query): number[] {
  const words = (isRegex ? text.match(/\S+/g) : text.match(TERM)) ?? [];
  const terms = words.flatMap((word) => parseTerm(word, isRegex) ?? []);
  if (terms.length === 0) return [];
  let rows = new Int32Array(columns.name.length).map((_, row) => row);
  for (const term of terms) rows = rowsMatching(columns, term, rows);

  const whole = text.trim().replace(/^op:/i, '').toLowerCase();
  const isWhole = (cell: string) => cell.length === whole.length && cell.toLowerCase() === whole;
  const exact: number[] = [];
  const others: number[] = [];
  for (const row of rows) {
    const isExact = isWhole(columns.op[row]!) || isWhole(columns.name[row]!) || isWhole(columns.tensor[row]!);
    (isExact ? exact : others).push(row);
  }
  return exact.concat(others);
}

/** In plain loops, a column at a time: a large model has 100,000 rows, and the first search is not yet optimised. */
function rowsMatching(columns: Columns, { fields, pattern, negated }: Term, rows: Int32Array<ArrayBuffer>) {
  const isFound = new Uint8Array(rows.length);
  for (const field of fields) {
    const column = columns[field];
    for (let at = 0; at < rows.length; at++)
      if (!isFound[at] && pattern.test(column[rows[at]!]!)) isFound[at] = 1;
  }
  return rows.filter((_, at) => isFound[at] !== Number(negated));
}
