/** `check --html` and `--markdown`. Loaded only when one of them is given. */
import { resolve } from 'node:path';
import { AppError } from '../../../app/base/errors.ts';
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
    throw new AppError('usage', '--html and --markdown need a file each.');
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
    await writeWhole(target, render(checked));
  }
}
