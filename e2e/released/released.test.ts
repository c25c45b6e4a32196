/** Each folder here holds what one release wrote, with every field set. They are never edited. */
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeEach, describe, expect, test } from 'vitest';
import { configDir } from '../../app/base/paths.ts';
import { readDeclarations } from '../../app/model/declarations/declarations-file.ts';
import { storedDeclarations } from '../../app/model/declarations/stored-declarations.ts';
import { storedChoices } from '../../app/runtime/tensorrt/library/stored-choices.ts';
import { openSettings } from '../../app/session/files/settings.ts';
import { RememberedSettings } from '../../app/tasks/export/remembered-settings.ts';
import { runCli } from '../testing/run-cli.ts';
import { scratchFile, scratchFolder } from '../testing/scratch.ts';
import { answerOf, usageOf, writeSamples } from './interface.ts';

const here = fileURLToPath(new URL('.', import.meta.url));
const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
const missing = (released, now) => released.filter((item) => !now.includes(item));

describe.each(readdirSync(here).filter((name) => /^\d/.test(name)))('of release %s', (release) => {
  const folder = join(here, release);
  const { usage, answers } = readJson(folder, 'command-line.json');
  beforeEach(() => cpSync(folder, configDir(), { recursive: true }));

  test.each([
    ['settings.json', openSettings],
    ['tensorrt.json', storedChoices],
    ['operators.json', storedDeclarations],
  ])('%s opens whole, and is whole once written again', async (file, open) => {
    const { schemaVersion: _, ...fields } = readJson(folder, file);
    const store = open(expect.fail);
    expect(store.read()).toMatchObject(fields);
    await store.update((value) => value);
    expect(readJson(configDir(), file)).toMatchObject(fields);
  });

  test('export-settings.json opens whole, and stays so when another model is added', async () => {
    const { models } = readJson(folder, 'export-settings.json');
    const store = new RememberedSettings(expect.fail);
    await store.write('/models/other.onnx', store.read(models[0].path));
    expect(models.map(({ path }) => ({ path, ...store.read(path) }))).toMatchObject(models);
  });

  test('operators.json serves as an --ops file', async () => {
    const { ops } = readJson(folder, 'operators.json');
    expect(await readDeclarations(join(folder, 'operators.json'))).toMatchObject(ops);
  });

  test.each(Object.keys(usage))('"trtscope %s" keeps its arguments and flags', async (command) => {
    expect(missing(usage[command], await usageOf(command))).toEqual([]);
  });

  test.each(Object.keys(answers))('"%s" keeps its exit code and its fields', async (line) => {
    const cwd = scratchFolder();
    await writeSamples(cwd);
    scratchFile(
      'error.log',
      'libnvinfer.so.10: cannot open shared object file: No such file or directory',
      cwd,
    );
    const { code, fields } = await answerOf(line, cwd);
    expect({ code, missing: missing(answers[line].fields, fields) }).toEqual({
      code: answers[line].code,
      missing: [],
    });
  });
});

test('build still takes --vc, which its help leaves out', async () => {
  const { stderr } = await runCli(['build', 'gone.onnx', '--saveEngine=gone.engine', '--vc']);
  expect(stderr).toContain('gone.onnx: it does not exist');
});
