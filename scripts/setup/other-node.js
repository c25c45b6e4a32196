import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { inDraft, npm, publish, root, run, step } from './steps.js';

/** A Node of another major version than this one, for the tests of what passes between the two. */
export async function ensureOtherNode() {
  const version = process.versions.node.startsWith('24.') ? '20.19.0' : '24.23.0';
  const name = `node-${process.platform.replace('win32', 'win')}-${process.arch}`;
  const cache = join(root, 'node_modules', '.cache');
  const folder = join(cache, `${name}-${version}`);
  if (!existsSync(folder)) {
    await step(`Fetching Node ${version}`, () =>
      inDraft(cache, async (draft) => {
        const command = npm(
          'install',
          '--ignore-scripts',
          '--no-audit',
          '--prefer-offline',
          '--prefix',
          draft,
          `${name}@${version}`,
        );
        await run(...command, { failure: `npm could not fetch ${name}; check the network and try again.` });
        publish(join(draft, 'node_modules', name), folder);
      }),
    );
  }
  return join(folder, 'bin', process.platform === 'win32' ? 'node.exe' : 'node');
}
