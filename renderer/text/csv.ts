type Cell = string | number | null;

/** A spreadsheet runs text that starts like a formula, even after spaces. An apostrophe keeps it text. */
const FORMULA_START = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;

function writeCell(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  const text = FORMULA_START.test(cell) ? `'${cell}` : cell;
  // Where the list separator is a semicolon, one in a name would start a cell of its own.
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** RFC 4180. */
export function toCsv(rows: readonly (readonly Cell[])[]): string {
  return rows.map((row) => `${row.map(writeCell).join(',')}\r\n`).join('');
}
