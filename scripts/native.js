// Compiles the addon into dist/native/.
//   node scripts/native.js [FAMILY... | all] [--include DIR]
// With no family: rtx-1.5, and every other that has been compiled before.
import { existsSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { addonPath, ensureAddon } from './setup/addon.js';
import { FAMILIES } from './setup/headers.js';
import { report, SetupError } from './setup/steps.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { include: { type: 'string' } },
});
const known = Object.keys(FAMILIES);

function wanted() {
  if (positionals.includes('all')) return known;
  if (positionals.length > 0) return positionals;
  return known.filter((family) => family === 'rtx-1.5' || existsSync(addonPath(family)));
}

try {
  for (const family of wanted()) {
    if (!known.includes(family))
      throw new SetupError(`${family} is no ABI family. They are ${known.join(', ')}.`);
    await ensureAddon(family, { sdkInclude: values.include });
  }
} catch (error) {
  report(error);
  process.exitCode = 1;
}
