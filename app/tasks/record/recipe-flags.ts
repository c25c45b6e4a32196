/** The flags of `trtscope build` that ask for fixes and a precision. One argument each, not yet quoted for a shell. */
import type { Recipe } from './contract.ts';

/** No flag says that a node must take the lower precision, so such an override is left to a recipe. */
export function planFlags({ fix, precision }: Pick<Recipe, 'fix' | 'precision'>): string[] {
  const pinned = precision?.overrides?.filter((override) => override.precision === 'fp32') ?? [];
  const patterns = [...(precision?.keepFp32 ?? []), ...pinned.map(({ node }) => node.replaceAll('*', '\\*'))];
  return [
    fix && '--fix',
    fix?.consent.includes('approximate') && '--allow-approximate',
    fix?.consent.includes('changes-interface') && '--allow-interface-change',
    fix?.allowUnproved && '--allow-unproved',
    fix?.skip.length && `--skip=${fix.skip.join(',')}`,
    precision && `--precision=${precision.target}`,
    precision?.maxError !== undefined && `--max-error=${precision.maxError}`,
    ...patterns.map((pattern) => `--keep-fp32=${pattern}`),
  ].filter((flag) => typeof flag === 'string');
}
