/** Colour, progress and interruption for the commands. Results go to stdout, everything else to stderr. */
import { sep } from 'node:path';
import { styleText } from 'node:util';
import { ExitCode } from './exit-code.ts';

type Style = Parameters<typeof styleText>[0];

export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text) : text;
}

/** Names come from the model. Neither an escape sequence nor a line break in one may reach the terminal. */
export function printable(text: string): string {
  return text.replace(/(?!\t)[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, (character) => {
    return character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}

/** A path within the working folder is shown from there, as the user would type it. JSON keeps the whole path. */
export function shownPath(path: string): string {
  const here = process.cwd() + sep;
  return printable(path.startsWith(here) ? path.slice(here.length) : path);
}

export function wrap(text: string, indent: number): string {
  const width = Math.max(Math.min(process.stdout.columns || 100, 110) - indent, 30);
  const lines = text.split('\n').flatMap((paragraph) => {
    const rows = [''];
    for (const word of paragraph.split(' ')) {
      const row = rows.at(-1)!;
      if (row && row.length + 1 + word.length > width) rows.push(word);
      else rows[rows.length - 1] = row ? `${row} ${word}` : word;
    }
    return rows;
  });
  return lines.map((line) => ' '.repeat(indent) + line).join('\n');
}

/** Rewrites one line on a terminal. Silent in a pipe or a CI log. */
export function showProgress(text: string): void {
  if (!process.stderr.isTTY) return;
  const line = printable(text)
    .replace(/\s/g, ' ')
    .slice(0, (process.stderr.columns || 80) - 1);
  process.stderr.write(`\r\x1b[K${paint('dim', line, process.stderr)}`);
}

export function clearProgress(): void {
  if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
}

export function warn(message: string): void {
  clearProgress();
  process.stderr.write(`${paint('yellow', 'warning:', process.stderr)} ${printable(message)}\n`);
}

export function printError(lines: readonly string[]): void {
  clearProgress();
  process.stderr.write(`${paint('red', 'error:', process.stderr)} ${lines.map(printable).join('\n')}\n`);
}

/**
 * Aborted by Ctrl+C, a termination request or a closed terminal, so that workers are killed and drafts removed.
 * A second signal does not wait for that, but still lets the handlers of `exit` remove the drafts.
 */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.on(name, () =>
      controller.signal.aborted ? process.exit(ExitCode.interrupted) : controller.abort(),
    );
  return controller.signal;
}
