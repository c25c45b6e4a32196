/** The two converters' command lines. A folder of models holds NAME.onnx, NAME.calibration.npz and NAME.test.npz. */
import { join } from 'node:path';
import { packageRoot } from '../../app/base/paths.ts';
import { CLI } from '../../e2e/testing/run-cli.ts';

export type CommandLine = readonly [program: string, args: readonly string[]];

export interface Subject {
  readonly name: string;
  readonly model: string;
  readonly calibration: string;
  readonly test: string;
}

export function subjectIn(folder: string, name: string): Subject {
  const path = (ending: string) => join(folder, `${name}.${ending}`);
  return { name, model: path('onnx'), calibration: path('calibration.npz'), test: path('test.npz') };
}

export function withTrtscope(model: string, target: string, output: string, data?: string): CommandLine {
  const flags = [`--to=${target}`, `--output=${output}`, ...(data ? [`--data=${data}`] : [])];
  return [process.execPath, [CLI, 'quantize', model, ...flags]];
}

export function withModelOpt(python: string, subject: Subject, target: string, output: string): CommandLine {
  const script = join(packageRoot(), 'bench/precision/convert-with-modelopt.py');
  return [python, [script, target, subject.model, subject.calibration, output]];
}
