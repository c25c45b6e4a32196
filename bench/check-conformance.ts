/**
 * Checks ONNX's node conformance models, in one worker, and compares the verdicts with recorded ones.
 *
 *   npm run conformance -- FOLDER [--expected FILE.tsv] [--no-build] [--only PATTERN] [--reports FILE.jsonl]
 *
 * FOLDER holds one folder per test, with `model.onnx` and `test_data_set_0/input_N.pb`. The table has a heading,
 * then the test's name and yes or no for "parses" and "builds", as TensorRT's Python bindings answered.
 */
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { decodeTensor, readModel } from '../app/model/onnx/read-model.ts';
import { readNumbers } from '../app/model/onnx/tensor-data.ts';
import type { GivenProfile } from '../app/runtime/profiles/profile.ts';
import { defaultInstallation } from '../app/runtime/tensorrt/installations/find-installations.ts';
import { releaseName } from '../app/runtime/tensorrt/installations/installation.ts';
import { makeToolchain } from '../app/runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../app/runtime/tensorrt/worker-client.ts';
import { checkFile } from '../app/tasks/check/check-file.ts';
import type { CheckReport } from '../app/tasks/check/report.ts';

const GOAL = 0.99;
/** These only pass TensorRT's words on. */
const UNSPECIFIC = new Set(['unrecognized', 'internal-error', 'tensorrt-crash']);

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    expected: { type: 'string' },
    'no-build': { type: 'boolean' },
    only: { type: 'string', default: '' },
    reports: { type: 'string' },
  },
});
const [folder] = positionals;
if (!folder || !existsSync(folder)) {
  console.error('Give the folder of the conformance models.');
  process.exit(2);
}

const build = !flags['no-build'];
const rows = flags.expected ? readFileSync(flags.expected, 'utf8').trim().split(/\r?\n/).slice(1) : [];
const expected = new Map(
  rows.map((row) => {
    const [name, parses, builds] = row.split('\t');
    return [
      name,
      parses !== 'yes' ? 'parse fails' : !build ? 'parses' : builds === 'yes' ? 'builds' : 'build fails',
    ];
  }),
);

function outcomeOf({ verdict, parse }: CheckReport): string {
  if (verdict !== 'blocked') return verdict;
  return parse.outcome === 'blocked' ? 'parse fails' : 'build fails';
}

/** The test's own values for its shape tensors. */
async function sampleValues(test: string, report: CheckReport): Promise<GivenProfile> {
  const { inputs } = (await readModel(join(test, 'model.onnx'))).model.graph;
  return report.build.profile.flatMap(({ name, kind }) => {
    const path = join(
      test,
      'test_data_set_0',
      `input_${inputs.findIndex((input) => input.name === name)}.pb`,
    );
    const tensor = kind === 'values' && existsSync(path) ? decodeTensor(readFileSync(path)) : null;
    const values = tensor && [...readNumbers(tensor)];
    return values ? { name, min: values, opt: values, max: values } : [];
  });
}

const toolchain = makeToolchain(defaultInstallation());
const worker = new TensorRTWorker(toolchain);
const library = await worker.ready();
const outcomes = new Map<string, number>();
const rules = new Map<string, number>();
const count = (counts: Map<string, number>, key: string) => counts.set(key, (counts.get(key) ?? 0) + 1);
let [disagreements, explained, neededSamples, warned] = [0, 0, 0, 0];
if (flags.reports) writeFileSync(flags.reports, '');

const names = readdirSync(folder).filter(
  (name) => new RegExp(flags.only).test(name) && existsSync(join(folder, name, 'model.onnx')),
);
for (const name of names) {
  const test = join(folder, name);
  const check = (profiles: GivenProfile[]) =>
    checkFile(join(test, 'model.onnx'), { toolchain, worker, build, profiles });
  let report = await check([]);
  if (report.verdict === 'unchecked' && report.build.profile.some(({ kind }) => kind === 'values')) {
    neededSamples++;
    report = await check([await sampleValues(test, report)]);
  }
  if (flags.reports) appendFileSync(flags.reports, `${JSON.stringify(report)}\n`);
  const outcome = outcomeOf(report);
  count(outcomes, outcome);
  for (const { rule } of report.blockers) count(rules, rule);
  if (report.warnings.some(({ rule }) => rule === 'shape-contradiction')) warned++;
  if (flags.expected && expected.get(name) !== outcome) {
    // With no GPU the parser refuses RoiAlign for want of a driver, which is no verdict on the model.
    const needsGpu = outcome === 'unchecked' && report.unchecked.some(({ kind }) => kind === 'needs-gpu');
    if (needsGpu) explained++;
    else disagreements++;
    console.log(
      `${name}: ${outcome}${needsGpu ? ' (needs a GPU)' : ''}, recorded as "${expected.get(name)}"`,
    );
  }
}
worker.dispose();

const sum = (counts: Iterable<[string, number]>) => [...counts].reduce((total, [, each]) => total + each, 0);
const listed = (counts: Map<string, number>) =>
  [...counts].sort((a, b) => b[1] - a[1]).map(([key, each]) => `${key} ${each}`);
const specific = sum([...rules].filter(([rule]) => !UNSPECIFIC.has(rule)));
const share = rules.size ? specific / sum(rules) : 1;
console.log(`\n${names.length} models on ${releaseName(library)}: ${listed(outcomes).join(', ')}`);
if (flags.expected) {
  console.log(
    `${names.length - disagreements - explained} agree with the table, ${explained} need a GPU, ${disagreements} disagree`,
  );
}
if (build) console.log(`${neededSamples} needed the test's own values for a shape tensor`);
console.log(`${warned} have a warning that TensorRT contradicts ONNX's shapes`);
console.log(
  `${specific} of ${sum(rules)} blockers have a specific rule (${(share * 100).toFixed(1)}%, goal ${GOAL * 100}%)`,
);
console.log(listed(rules).join(', '));
process.exitCode = names.length && disagreements === 0 && share >= GOAL ? 0 : 1;
