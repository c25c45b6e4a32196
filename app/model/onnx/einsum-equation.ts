/** The `equation` of an Einsum. A label is a letter, or `ELLIPSIS`. */

export const ELLIPSIS = '...';

export interface EinsumEquation {
  /** The labels of each input. */
  readonly terms: readonly (readonly string[])[];
  /** An equation without an arrow keeps the letters that it uses once, in order. */
  readonly output: readonly string[];
}

export function parseEinsum(equation: string): EinsumEquation {
  const [left = '', right] = equation.replace(/\s/g, '').split('->');
  const labelsOf = (term: string): string[] => term.match(/\.\.\.|./g) ?? [];
  const terms = left.split(',').map(labelsOf);
  const all = terms.flat();
  const usedOnce = all.filter((label) => label !== ELLIPSIS && all.indexOf(label) === all.lastIndexOf(label));
  return { terms, output: right === undefined ? [ELLIPSIS, ...usedOnce.sort()] : labelsOf(right) };
}
