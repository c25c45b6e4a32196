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
  for (const word of words.map((each) => quoteWord(each, shell))) {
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

const LINE_CONTINUATION = /[\\^`][ \t]*\r?\n/g;
const PIECE = /'([^']*)'|"((?:\\.|[^"\\])*)"|[‘](.*?)[’]|“(.*?)”|\\(['" ])|(\s+)|(['"])|(.)/gs;

/**
 * Splits a pasted line from any usual shell, without running or expanding anything. A backslash escapes only
 * quotes and spaces, so that Windows paths survive. The first unquoted `|`, `>`, `;` or `&&` ends the command.
 */
export function splitWords(line: string): string[] {
  const words: string[] = [];
  let word: string | null = null;
  for (const match of line.replace(LINE_CONTINUATION, ' ').matchAll(PIECE)) {
    const [, single, double, curlySingle, curlyDouble, escaped, space, unclosed, plain] = match;
    if (unclosed) throw new AppError('bad-command', `The line opens a ${unclosed} and does not close it.`);
    const started = words.some((each) => each.startsWith('--')) || word?.startsWith('--');
    if (plain && started && '|>;&'.includes(plain)) {
      // The 2 of `2>&1` belongs to the redirection.
      if (word === '2') word = null;
      break;
    }
    if (space === undefined) {
      const text =
        single ?? double?.replace(/\\(["$`])/g, '$1') ?? curlySingle ?? curlyDouble ?? escaped ?? plain;
      word = (word ?? '') + text;
    } else if (word !== null) {
      words.push(word);
      word = null;
    }
  }
  return word === null ? words : [...words, word];
}
