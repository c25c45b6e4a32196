import { InvalidArgumentError } from 'commander';

/** The parser of `--max-error`. */
export function errorShare(text: string): number {
  const share = text.endsWith('%') ? Number(text.slice(0, -1)) / 100 : Number(text);
  if (/\d/.test(text) && share >= 0 && share < Number.MAX_VALUE) return share;
  throw new InvalidArgumentError('It takes a number such as 0.01, or 1%.');
}
