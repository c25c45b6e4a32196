/** `check --html` and `--markdown`. Loaded only when one of them is given. */
import { appendFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { AppError } from '../../../app/base/errors.ts';
import { cannot } from '../../../app/base/files/file-error.ts';
import { statOf } from '../../../app/base/files/file-identity.ts';
import { descriptorOf } from '../../../app/base/files/files-in-use.ts';
import { writeWhole } from '../../../app/base/files/write-whole.ts';
import { refuseToReplace, weightFiles } from '../../../app/model/onnx/protect-model.ts';
import { htmlReport, type ShapedModel } from '../../../app/tasks/report/html-report.ts';
import { markdownReport } from '../../../app/tasks/report/markdown-report.ts';

export interface ReportPaths {
  readonly html?: string;
  readonly markdown?: string;
}

/** Before the check, so that a slip such as `--html *.onnx` costs neither a model nor the wait. */
export async function validateReportPaths(
  { html, markdown }: ReportPaths,
  models: readonly string[],
): Promise<void> {
  if (html && markdown && resolve(html) === resolve(markdown))
    throw new AppError('usage', '--html and --markdown must name different files.');
  for (const target of [html, markdown].filter((path) => path !== undefined)) {
    await refuseToReplace(target, models);
    if (/\.onnx$/i.test(target))
      throw new AppError('usage', `${target} is the name of a model. Give the report a name of its own.`);
  }
}

export async function writeReports(
  { html, markdown }: ReportPaths,
  checked: readonly ShapedModel[],
): Promise<void> {
  const weights = checked.flatMap(({ index }) => weightFiles(index.model));
  for (const [target, render] of [
    [html, htmlReport],
    [markdown, markdownReport],
  ] as const) {
    if (target === undefined) continue;
    await refuseToReplace(target, weights);
    await writeReport(target, render(checked));
  }
}

/** A stream, such as `/dev/stdout` or a pipe, is added to. Replacing the file behind it would wipe a log. */
async function writeReport(target: string, text: string): Promise<void> {
  const descriptor = descriptorOf(target);
  if (descriptor === 1 || descriptor === 2)
    return void process[descriptor === 1 ? 'stdout' : 'stderr'].write(text);
  const stats = statOf(target);
  if (descriptor === null && !stats?.isFIFO() && !stats?.isCharacterDevice()) return writeWhole(target, text);
  await appendFile(target, text).catch(cannot('write', target));
}
