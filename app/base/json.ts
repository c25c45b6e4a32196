import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { parse, printParseErrorCode, stripComments, type ParseError } from 'jsonc-parser';
import { isUtf8 } from 'node:buffer';
import { AppError } from './errors.ts';

/** JSON as people write it, with comments and trailing commas. Throws an `AppError` with the given code. */
export function parseJson(bytes: Uint8Array, source: string, code: string): unknown {
  const text = legacyHookDecode(bytes);
  if (text.includes('\ufffd') && !isUtf8(bytes))
    throw new AppError(code, `${source} is not UTF-8 text. Save it as UTF-8.`);
  if (text.trim() === '') throw new AppError(code, `${source} is empty.`);
  const errors: ParseError[] = [];
  let value: unknown;
  try {
    value = parse(text, errors, { allowTrailingComma: true });
  } catch (cause) {
    throw new AppError(code, `${source} is nested too deeply to be read.`, { cause });
  }
  if (!errors[0]) return value;
  const reason = printParseErrorCode(errors[0].error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  const lines = text.slice(0, errors[0].offset).split(/\r\n?|\n/);
  const place = `line ${lines.length}, column ${lines.at(-1)!.length + 1}`;
  throw new AppError(code, `${source} is not JSON: ${reason} at ${place}.`);
}

export function hasComments(bytes: Uint8Array): boolean {
  const text = legacyHookDecode(bytes);
  return stripComments(text) !== text;
}
