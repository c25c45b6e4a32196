// Compiles the addon into dist/native/.
//   node scripts/native.js [FAMILY... | all] [--include DIR]
// With no family: rtx-1.5, and every other that has been compiled before.
import { parseArgs } from 'node:util';
import { compiledFamilies, ensureAddon, FAMILIES } from './setup/addon.js';
import { settle, SetupError } from './setup/steps.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { include: { type: 'string' } },
});

async function compile() {
  const named = positionals.includes('all') ? FAMILIES : positionals;
  for (const family of named.length > 0 ? named : new Set(['rtx-1.5', ...compiledFamilies()])) {
    if (!FAMILIES.includes(family)) {
      throw new SetupError(`${family} is no ABI family. They are ${FAMILIES.join(', ')}.`);
    }
    await ensureAddon(family, { sdkInclude: values.include });
  }
}

if (!(await settle(compile()))) process.exitCode = 1;
