// Installs, bundles, fetches and compiles whatever the app lacks. `npm start` runs this first.
// It fails only when the app cannot open at all: without TensorRT it is still a viewer.
import { ensureBundle } from './setup/bundle.js';
import { ensureDependencies } from './setup/dependencies.js';
import { settle } from './setup/steps.js';

if (!(await settle(ensureDependencies()))) process.exit(1);
const { tensorrtTasks } = await import('./setup/tensorrt.js');

const bundle = ensureBundle();
await settle(bundle, ...tensorrtTasks());
await bundle.catch(() => process.exit(1));
