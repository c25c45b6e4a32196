/** Text from a model, made safe to paste into an issue or a pull request. */

function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
}

/** No markup, no link, and no mention that would notify someone. */
export function prose(text: string): string {
  return oneLine(text)
    .replace(/[\\`*[\]<>|~&$]|(?<![\p{L}\d])_|_(?![\p{L}\d])|:(?=\/\/)|(?<=www)\.|^[-+=#]/gu, '\\$&')
    .replace(/[@#](?=\w)/g, '$&&#8203;');
}

function fenceFor(text: string, shortest: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(longest + 1, shortest));
}

export function code(text: string): string {
  const line = oneLine(text) || ' ';
  const fence = fenceFor(line, 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `\`${line}\``;
}

export function codeBlock(text: string, language = 'text'): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text.replace(/(?![\n\t])\p{Cc}/gu, ' ').trimEnd()}\n${fence}`;
}

/** Cells come from `prose` or `code`. A bar ends a cell even inside a code span. */
export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]) =>
    `| ${cells.map((cell) => cell.replace(/(?<!\\)\|/g, '\\|')).join(' | ')} |`;
  return [header, header.map(() => '---'), ...rows].map(line).join('\n');
}

/** Leaves out the blocks that are empty. */
export function blocks(...parts: readonly (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}
