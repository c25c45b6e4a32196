import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** What the packages carry without esbuild's knowing: the addon's headers and the copied runtime. */
const ALSO_CARRIED = ['node-addon-api', 'onnxruntime-node', 'onnxruntime-common'];

/** The licences of the packages whose code is in the bundles, from esbuild's lists of their inputs. */
export function thirdPartyNotices(root, inputs) {
  const folders = inputs
    .flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [])
    .concat(ALSO_CARRIED.map((name) => `node_modules/${name}`));
  const notices = [...new Set(folders)].map((path) => {
    const folder = join(root, path);
    const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [
      `${name} ${version} (${license})`,
      ...files.map((file) => readFileSync(join(folder, file), 'utf8').trim()),
    ].join('\n\n');
  });
  return `${notices.sort((a, b) => a.localeCompare(b)).join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
