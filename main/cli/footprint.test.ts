/** The manual lists every place that trtscope writes to (docs/setup.md). This holds each command to that list. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../app/base/paths.ts';
import { SHIPPED_DECLARATIONS } from '../../app/model/declarations/shipped-declarations.ts';
import { writeModel } from '../../app/model/onnx/write-model.ts';
import { installationNamed } from '../../app/runtime/tensorrt/installations/find-installations.ts';
import { runCli } from '../../e2e/testing/run-cli.ts';
import { scratchFolder } from '../../e2e/testing/scratch.ts';
import { sketch } from '../../e2e/testing/sketch.ts';
import { offlinePip } from '../../e2e/testing/wheel-index.ts';

/** In order, with the exit codes that show that the command did its work. `serve` and the window are in e2e/files.spec.ts. */
const COMMANDS = [
  ['check model.onnx --build --html check.html', 1],
  ['fix model.onnx --output fixed.onnx', 0],
  ['quantize fixed.onnx --to fp16 --output half.onnx', 0],
  ['cut model.onnx --repro --output repro.onnx', 0],
  ['build fixed.onnx --saveEngine=model.engine --skipInference', 0],
  ['diff model.onnx fixed.onnx', 0],
  ['inspect model.engine', 0, 3],
  ['caller model.engine --for python --output caller', 0],
  ['compare fixed.onnx --tensorrt OLDER', 0],
  ['doctor', 0],
  [`plugin generate ${SHIPPED_DECLARATIONS[0].op} --output plugin`, 0],
  ['install 1.6', 0],
  ['samples', 0],
  ['run model.onnx --against fixed.onnx', 0],
];

const OUTPUTS = [
  'caller',
  'check.html',
  'fixed.onnx',
  'half.onnx',
  'model.engine',
  'model.engine.record.json',
  'model.onnx',
  'plugin',
  'repro.onnx',
  'repro.onnx.md',
];

test('every command writes its outputs, and otherwise only where the manual says', async () => {
  const [cwd, home, temporary] = [scratchFolder(), scratchFolder(), scratchFolder()];
  const model = sketch((s) => s.node('com.microsoft.FastGelu', [s.input([2, 8])]));
  await writeModel(model, join(cwd, 'model.onnx'));
  const { folder } = installationNamed('1.7');
  const unset = Object.keys(process.env).filter((name) => /^(XDG_|TRTSCOPE_|ORT_|CI$)/.test(name));
  const env = {
    ...Object.fromEntries(unset.map((name) => [name, undefined])),
    ...offlinePip('1.6.1.120'),
    HOME: home,
    TMPDIR: temporary,
    // pip asks rustc for its version, and rustup then sets itself up.
    RUSTUP_HOME: scratchFolder(),
    TRTSCOPE_TENSORRT: folder,
  };

  const manual = readFileSync(join(packageRoot(), 'docs/setup.md'), 'utf8');
  for (const [line, ...codes] of COMMANDS) {
    const args = line.split(' ').map((word) => (word === 'OLDER' ? installationNamed('1.4').folder : word));
    const finished = await runCli(args, { cwd, env });
    expect(codes, `${line}: ${finished.stderr}`).toContain(finished.code);
    const places = readdirSync(home, { recursive: true }).filter((path) => path.split('/').length <= 3);
    const isListed = (path) =>
      /^\.cache(\/trtscope)?$/.test(path) ||
      (path.startsWith('.cache/trtscope/') && manual.includes(`| \`${path.split('/')[2]}/\``));
    expect([...places.filter((path) => !isListed(path)), ...readdirSync(temporary)], line).toEqual([]);
  }
  expect(readdirSync(cwd)).toEqual(OUTPUTS);
});

test('no command is left out of that', async () => {
  const { stdout } = await runCli(['--help']);
  const offered = stdout.split('Commands:')[1].match(/(?<=^ {2})[a-z]+/gm);
  expect(new Set(['serve', ...COMMANDS.map(([line]) => line.split(' ')[0])])).toEqual(new Set(offered));
});
