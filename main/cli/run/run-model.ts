import type { Command, Option } from 'commander';
import { AppError } from '../../../app/base/errors.ts';
import { resolveTypedPath } from '../../../app/base/files/typed-path.ts';
import { writeWhole } from '../../../app/base/files/write-whole.ts';
import type { ModelFile } from '../../../app/model/onnx/model-file.ts';
import { readModel } from '../../../app/model/onnx/read-model.ts';
import type { DataSet } from '../../../app/runtime/data/data-set.ts';
import { encodeNpy } from '../../../app/runtime/data/npy.ts';
import { openData } from '../../../app/runtime/data/open-data.ts';
import { isEngineFile } from '../../../app/tasks/run/inspect-engine.ts';
import type { Culprit } from '../../../app/tasks/run/values/contract.ts';
import {
  compareModels,
  measureValues,
  provenanceOf,
  readTensor,
  reproduceCulprit,
} from '../../../app/tasks/run/values/measure-values.ts';
import { comparisonReport, valuesReport } from '../../../app/tasks/run/values/report.ts';
import { saveRepro } from '../../../app/tasks/run/values/save-repro.ts';
import type { RunOptions } from '../../../app/tasks/run/values/values-run.ts';
import { ExitCode } from '../exit-code.ts';
import { readDataOptions } from '../input-options.ts';
import { clearProgress, interruption, printable, showProgress, shownPath, warn } from '../terminal.ts';
import type { Findings } from './against-engine.ts';
import { givenShapes } from './dimension-shapes.ts';
import { printComparison } from './print-comparison.ts';
import { printValues } from './print-values.ts';

interface Flags {
  readonly all?: boolean;
  readonly json?: boolean;
  readonly against?: string;
  readonly maxError?: number;
  readonly repro?: string;
  readonly culprit?: number;
  readonly tensor?: string;
  readonly output?: string;
  readonly sample?: number;
  readonly shapes?: string;
  readonly dim?: readonly string[];
}

interface Job {
  readonly file: ModelFile;
  readonly data: DataSet;
  readonly flags: Flags;
  readonly options: RunOptions;
}

/** Each option, and the one that it means nothing without. */
const NEEDS: readonly (readonly [keyof Flags, keyof Flags])[] = [
  ['maxError', 'against'],
  ['repro', 'against'],
  ['culprit', 'repro'],
  ['tensor', 'output'],
  ['output', 'tensor'],
  ['sample', 'tensor'],
];

const EXIT_CODES = { matches: ExitCode.fine, mismatch: ExitCode.wrongResults, unchecked: ExitCode.noAnswer };

export async function runModel(
  modelPath: string,
  command: Command,
  forEngines: readonly Option[],
): Promise<void> {
  const flags = command.opts<Flags>();
  const flagOf = (key: string) => command.options.find((option) => option.attributeName() === key)!.long;
  for (const [key, needed] of NEEDS) {
    if (flags[key] === '') throw new AppError('bad-option', `${flagOf(key)} takes a name.`);
    if (flags[key] !== undefined && flags[needed] === undefined)
      throw new AppError('bad-option', `${flagOf(key)} needs ${flagOf(needed)}.`);
  }
  const options: RunOptions = {
    signal: interruption(),
    onProgress: ({ text, fraction }) => showProgress(`${text}… ${Math.floor(100 * fraction)}%`),
  };
  const file = await readModel(modelPath);
  const shapes = givenShapes(file.model, flags);
  if (flags.against !== undefined && (await isEngineFile(resolveTypedPath(flags.against)))) {
    const { withEngine } = await import('./against-engine.ts');
    const job = { file, flags, options };
    return withEngine(file, command, shapes, { ...options, maxError: flags.maxError }, (found) =>
      conclude(job, found),
    );
  }
  const other = flags.against === undefined ? null : await readModel(flags.against);
  const misplaced = forEngines.find(
    (option) => command.getOptionValueSource(option.attributeName()) === 'cli',
  );
  if (misplaced) throw new AppError('bad-option', `${misplaced.long} needs --against with an engine.`);
  if ((flags.shapes ?? flags.dim) !== undefined && command.getOptionValue('data') !== undefined)
    throw new AppError(
      'bad-option',
      `--${flags.dim ? 'dim' : 'shapes'} cannot be used with --data, whose samples have their own sizes.`,
    );
  const data = await openData(file.model, readDataOptions(command), { shapes });
  const job = { file, data, flags, options };
  if (flags.tensor !== undefined) await saveTensor(job, flags.tensor, resolveTypedPath(flags.output!));
  else if (other) await compare(job, other);
  else await measure(job);
}

function print({ flags }: Pick<Job, 'flags'>, report: object, text: () => string): void {
  clearProgress();
  process.stdout.write(flags.json ? `${JSON.stringify(report)}\n` : text());
}

async function measure(job: Job): Promise<void> {
  const report = valuesReport(job.file, await measureValues(job.file.model, job.data, job.options));
  print(job, report, () => printValues(report, job.flags));
  process.exitCode = report.stops.length ? ExitCode.noAnswer : ExitCode.fine;
}

async function compare(job: Job, other: ModelFile): Promise<void> {
  const { file, data, flags, options } = job;
  const comparison = await compareModels(file.model, other.model, data, {
    ...options,
    maxError: flags.maxError,
  });
  const reproduce = (culprit: Culprit) => reproduceCulprit(file.model, other.model, data, culprit, options);
  await conclude(job, { other, data, comparison, engine: null, reproduce });
}

async function conclude(job: Omit<Job, 'data'>, found: Findings): Promise<void> {
  const { file, flags } = job;
  const { other, data, comparison, engine } = found;
  const culprit = comparison.culprits[(flags.culprit ?? 1) - 1];
  const save = async (folder: string) => {
    if (!culprit)
      return (warn(`There is no culprit ${flags.culprit ?? 1}, so nothing was saved in ${folder}.`), null);
    return saveRepro(await found.reproduce(culprit), folder);
  };
  // The comparison may have taken minutes, so it is printed even if the folder cannot be written.
  let repro = null;
  try {
    if (flags.repro !== undefined) repro = await save(resolveTypedPath(flags.repro));
  } finally {
    const report = { ...comparisonReport(file, other, data, comparison), engine, repro };
    print(job, report, () => printComparison(report, flags));
  }
  process.exitCode = EXIT_CODES[comparison.verdict];
}

async function saveTensor(job: Job, name: string, path: string): Promise<void> {
  const { file, data, flags, options } = job;
  const sample = flags.sample ?? 0;
  const tensor = await readTensor(file.model, data, { name, sample }, options);
  await writeWhole(path, encodeNpy(tensor));
  const { dtype, dims } = tensor;
  const report = {
    schemaVersion: 1,
    model: file.path,
    ...provenanceOf(data),
    name,
    dtype,
    shape: dims,
    sample,
    path,
  };
  const source = `${data.sampleName(sample)} of ${data.description}`;
  print(
    job,
    report,
    () =>
      `${printable(`Saved ${shownPath(path)}: ${dtype}[${dims.join(', ')}], computed on the CPU from ${source}.`)}\n`,
  );
}
