import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { cacheDir, importProduct } from './product.js';
import { inDraft, publish, run, signal, step } from './steps.js';

const { findInstaller } = await importProduct('runtime/tensorrt/installations/pip.ts');

/** Each major release of clang-format lays code out differently. The checks of .clang-tidy are in all from 14 on. */
const TOOLS = {
  'clang-format': { wheel: '14.0.6', serves: (major) => major === 14 },
  'clang-tidy': { wheel: '18.1.8', serves: (major) => major >= 14 },
};

/** The command to run: the system's own if it is a fit release, or else one from PyPI in the cache folder. */
export async function ensureClangTool(name) {
  const { wheel, serves } = TOOLS[name];
  const banner = spawnSync(name, ['--version'], { encoding: 'utf8' }).stdout ?? '';
  if (serves(Number(/version (\d+)/.exec(banner)?.[1]))) return name;

  const tools = join(cacheDir(), 'tools');
  const folder = join(tools, `${name}-${wheel}`);
  if (!existsSync(folder)) {
    await step(`Fetching ${name} with pip`, () =>
      inDraft(tools, async (draft) => {
        const [command, ...args] = await findInstaller(join(draft, name), signal);
        const failure = `pip could not fetch ${name} ${wheel}; install that release yourself.`;
        await run(command, [...args, `${name}==${wheel}`], { failure });
        publish(join(draft, name), folder);
      }),
    );
  }
  return join(folder, name.replace('-', '_'), 'data', 'bin', name);
}
