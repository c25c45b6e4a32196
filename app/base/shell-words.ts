/** Command lines, split and quoted. Paths and input names come from outside, and must stay one argument. */
import { AppError } from './errors.ts';

export type Shell = 'posix' | 'powershell';

export function shellOf(platform: string): Shell {
  return platform === 'win32' ? 'powershell' : 'posix';
}

export function joinWords(words: readonly string[], shell: Shell): string {
  return words.map((word) => quoteWord(word, shell)).join(' ');
}

const LINE_LENGTH = 72;

/** As `joinWords`, over continued lines. A browser that wraps a line itself breaks it after a flag's hyphens. */
export function foldWords(words: readonly string[], shell: Shell): string {
  const lines: string[] = [];
  // A flag stays on one line with its value.
  const phrases: string[] = [];
  for (const word of words) {
    const isValue = /^--[\w-]+$/.test(phrases.at(-1) ?? '') && !word.startsWith('-');
    phrases.push((isValue ? `${phrases.pop()} ` : '') + quoteWord(word, shell));
  }
  for (const word of phrases) {
    const fits = lines.length > 0 && lines.at(-1)!.length + word.length < LINE_LENGTH;
    lines.push(fits ? `${lines.pop()} ${word}` : word);
  }
  return lines.join(shell === 'posix' ? ' \\\n  ' : ' `\n  ');
}

function quoteWord(word: string, shell: Shell): string {
  if (shell === 'powershell') {
    // PowerShell splits a bare flag at a comma, and takes curly quotes for straight ones.
    return /^[\w+=:./\\-]+$/.test(word) ? word : `'${word.replace(/['‘’‚‛]/g, '$&$&')}'`;
  }
  const [, flag = '', value = ''] = /^(--\w+=)?(.*)$/s.exec(word)!;
  return /^[\w+=:,./@%-]+$/.test(value) ? word : `${flag}'${value.replaceAll("'", String.raw`'\''`)}'`;
}

const PIECE = new RegExp(
  [
    /(?<comment>(?<=^|(?<!\\)[\s;|&])(?:`#[^`\n]*`|#[^\n]*)|^[ \t]*(?:REM |rem |::)[^\n]*)/,
    /(?<space>[\\^`][ \t]*\r?\n|[^\S\n]+)/,
    /(?<end>[\n|>;&])/,
    /'(?<single>[^']*)'|"(?<double>(?:\\.|[^"\\])*)"|‘(?<curlySingle>.*?)’|“(?<curlyDouble>.*?)”/,
    /\\(?<escaped>['" #])|(?<unclosed>['"])|(?<plain>.)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gms',
);

/**
 * Splits pasted text from any usual shell into commands and their words, without running or expanding anything.
 * Comments are left out. A backslash escapes only quotes, spaces and `#`, so that Windows paths survive.
 */
export function splitCommands(text: string): string[][] {
  const commands: string[][] = [[]];
  let word: string | null = null;
  for (const { groups } of `${text}\n`.matchAll(PIECE)) {
    const { end, single, double, curlySingle, curlyDouble, escaped, unclosed, plain } = groups!;
    if (unclosed) throw new AppError('bad-command', `The line opens a ${unclosed} and does not close it.`);
    const part =
      single ?? double?.replace(/\\(["$`])/g, '$1') ?? curlySingle ?? curlyDouble ?? escaped ?? plain;
    if (part !== undefined) {
      word = (word ?? '') + part;
      continue;
    }
    // The 2 of `2>&1` belongs to the redirection.
    if (word !== null && !(word === '2' && end === '>')) commands.at(-1)!.push(word);
    word = null;
    if (end) commands.push([]);
  }
  return commands.filter((words) => words.length > 0);
}
