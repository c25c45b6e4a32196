/** Logs come through terminals, CI pages, PowerShell's redirection and chat windows, and each leaves its marks. */
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { createReadStream } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { AppError } from '../../../base/errors.ts';
import { describeFileError } from '../../../base/files/file-error.ts';

/** Well under the longest string that Node holds. */
const LARGEST_LOG_BYTES = 256 * 2 ** 20;

/** UTF-8, or what a byte-order mark says. `-` is standard input. */
export async function readLog(path: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (path === '-'
      ? process.stdin
      : createReadStream(path)) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > LARGEST_LOG_BYTES) {
        throw new AppError(
          'log-too-large',
          `${path} is over 256 MiB. Give the part of it around the first error.`,
        );
      }
      chunks.push(chunk);
    }
  } catch (error) {
    throw describeFileError(error, 'read', path);
  }
  return legacyHookDecode(Buffer.concat(chunks));
}

/** A hyperlink of GCC's, around an option's name. */
// oxlint-disable-next-line no-control-regex -- Terminal sequences are made of control characters.
const HYPERLINK = /\x1b\]8;[^\x07\x1b]*(?:\x07|\x1b\\)/g;

/** Colour codes whose escape character was lost, or spelled out, on the way. */
const SPELLED_COLOUR =
  /(?:\^\[|\\e|\\0?33|\\x1[bB]|\\u001[bB]|ESC|[␛←\ufffd])?\[(?:[\d;]{1,12}m|m(?!\w)|K(?<=m\S{0,6}\[K))/g;

/** GCC's curly quotes in UTF-8, read as Windows-1252, as Latin-1 or as code page 437. */
const MANGLED_QUOTE = /â€[˜™]|â\x80[\x98\x99]|ΓÇ[ÿÖ]/g;

/** A row copied from Visual Studio's Error List: severity, code, description, project, file and line. */
const ERROR_LIST_ROW = /^([^\t\n]*)\t(\w*)\t([^\t\n]+)\t(?:[^\t\n]*\t)?([^\t\n]{1,260}\.\w+)\t(\d+)\b.*/gm;

function asCompilerLine(_: string, ...[severity, code, description, file, line]: string[]): string {
  return `${file}(${line}): ${severity!.toLowerCase()} ${code}: ${description}`;
}

/** In a console of 80 or 120 columns MSBuild breaks a message anywhere, and ends it with the project's name. */
const FILLED_LINES = /^(?:(?:.{79}|.{119})\n){1,20}.*/gm;

/** The breaks move to the end, so that later lines keep their numbers. */
function joinMessage(lines: string): string {
  const joined = lines.replaceAll('\n', '');
  return joined.endsWith('proj]') ? joined.padEnd(lines.length, '\n') : lines;
}

/** The text that was meant, with one kind of line break. */
export function cleanLog(raw: string): string {
  return stripVTControlCharacters(raw.replace(HYPERLINK, ''))
    .replace(SPELLED_COLOUR, '')
    .replace(MANGLED_QUOTE, "'")
    .replaceAll('\0', '')
    .replace(/[\ufeff\u200b]/g, '')
    .replace(/\r*\n|\r/g, '\n')
    .replace(/\p{Zs}/gu, ' ')
    .replace(ERROR_LIST_ROW, asCompilerLine)
    .replace(FILLED_LINES, joinMessage);
}

/**
 * Every compiler's and every language's quotes as `'`. Those of a Windows code page arrive as U+FFFD.
 * The length stays, so positions hold in both texts.
 */
export function plainQuotes(text: string): string {
  return text.replace(/["`‘’‚“”„«»\ufffd]/g, "'");
}
