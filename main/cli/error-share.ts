import { InvalidArgumentError } from 'commander';

/** The parser of `--max-error`. */
export function errorShare(text: string): number {
  const share = text.endsWith('%') ? Number(text.slice(0, -1)) / 100 : Number(text);
  // 2 would allow 200%, and so let any result pass.
  if (!text.endsWith('%') && share >= 1 && share < Infinity)
    throw new InvalidArgumentError(`A bare number is a share of 1. Write ${text}% if you mean percent.`);
  if (/\d/.test(text) && share >= 0 && share < Number.MAX_VALUE) return share;
  throw new InvalidArgumentError('It takes a number such as 0.01, or 1%.');
}
