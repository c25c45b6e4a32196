/**
 * Follows each guide in an empty folder. A `console` block is run, and must print the lines that it shows, where `…`
 * stands for any text. A command must succeed, unless `echo $?` follows it. A block such as `json ops.json` is a file to
 * save. An `sh` block needs a GPU, the network or the reader's own files, and is not run.
 */
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../app/base/paths.ts';
import { installationNamed } from '../../app/runtime/tensorrt/installations/find-installations.ts';
import { CLI, runToEnd } from '../testing/run-cli.ts';
import { scratchFolder } from '../testing/scratch.ts';

const guides = join(packageRoot(), 'docs', 'guides');
const DEFINE_COMMAND = 'exec 2>&1; trtscope() { "$NODE" "$CLI" "$@"; }';

function stepsOf(text) {
  const steps = [];
  for (const [, block] of text.matchAll(/^```console\n([^]*?)^```/gm)) {
    for (const entry of block.replaceAll('\\\n', '').split(/^\$ /m).slice(1)) {
      const [command, ...lines] = entry.trim().split('\n');
      if (command === 'echo $?') steps.at(-1).code = Number(lines[0]);
      else steps.push({ command, code: 0, shown: lines.flatMap((line) => line.split('…')) });
    }
  }
  return steps;
}

test.each(readdirSync(guides))('the commands of %s do what it says', async (name) => {
  const text = readFileSync(join(guides, name), 'utf8');
  const cwd = scratchFolder();
  const env = {
    NODE: process.execPath,
    CLI,
    TRTSCOPE_TENSORRT: installationNamed('1.7').folder,
    TRTSCOPE_CACHE_DIR: scratchFolder(),
  };
  for (const [, file, content] of text.matchAll(/^```\w+ (\S+)\n([^]*?)^```/gm)) {
    writeFileSync(join(cwd, file), content);
  }
  const steps = stepsOf(text);
  expect(steps).not.toEqual([]);
  for (const { command, code, shown } of steps) {
    const finished = await runToEnd('bash', ['-c', `${DEFINE_COMMAND}; ${command}`], { cwd, env });
    expect(finished.code, `${command}\n${finished.stdout}`).toBe(code);
    for (const part of shown) expect(finished.stdout, command).toContain(part.trim());
  }
});
