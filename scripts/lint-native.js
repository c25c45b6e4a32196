// Checks the C++ with clang-format and clang-tidy. `--fix` formats it instead.
import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensureClangTool } from './setup/clang-tools.js';
import { headersFor } from './setup/headers.js';
import { filesUnder, inDraft, root, run, settle, step } from './setup/steps.js';

const fix = process.argv.includes('--fix');

/** Between them these two take both sides of nearly every `#if`. */
const TIDIED_FAMILIES = ['trt-10', 'rtx-1.5'];

async function format() {
  const files = filesUnder('native').filter(
    (file) => /\.(cpp|h|cu|cuh)$/.test(file) && !/[\\/]build[\\/]/.test(file.slice(root.length)),
  );
  const failure = 'The C++ is not formatted; "node scripts/lint-native.js --fix" does that.';
  await run(
    await ensureClangTool('clang-format'),
    [...(fix ? ['-i'] : ['--dry-run', '--Werror']), ...files],
    { failure },
  );
}

/** As one unit, the way that it is compiled. */
async function tidy(command, family) {
  const includes = [
    await headersFor(family),
    'native/cuda-types',
    'node_modules/node-addon-api',
    'node_modules/node-api-headers/include',
  ].flatMap((folder) => ['-isystem', folder]);
  const flags = ['-std=c++17', '-Wall', '-Wextra', '-Wno-deprecated-declarations', '-DNAPI_CPP_EXCEPTIONS'];
  const sources = filesUnder('native/src').filter((file) => file.endsWith('.cpp'));
  await step(`clang-tidy for ${family}`, () =>
    inDraft(tmpdir(), (draft) => {
      const unit = join(draft, 'unit.cpp');
      writeFileSync(unit, sources.map((file) => `#include "${file}"\n`).join(''));
      const args = ['--quiet', '--config-file=native/.clang-tidy', unit, '--', ...flags, ...includes];
      return run(command, args, { failure: `clang-tidy found faults in the addon for ${family}.` });
    }),
  );
}

const tidyCommand = fix ? null : ensureClangTool('clang-tidy');
const tidied = fix ? [] : TIDIED_FAMILIES.map(async (family) => tidy(await tidyCommand, family));
if (!(await settle(format(), ...tidied))) process.exitCode = 1;
