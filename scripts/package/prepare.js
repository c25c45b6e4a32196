// Before `npm pack` and `npm run package`: the bundle and every family's addon, so that users need no compiler.
import { ensureBundle } from '../setup/bundle.js';
import { ensureDependencies } from '../setup/dependencies.js';
import { settle } from '../setup/steps.js';

if (!(await settle(ensureDependencies()))) process.exit(1);
const { ensureAddon, FAMILIES } = await import('../setup/addon.js');
if (!(await settle(ensureBundle(), ...FAMILIES.map((family) => ensureAddon(family))))) process.exit(1);
