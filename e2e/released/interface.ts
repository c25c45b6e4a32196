/** Describes a build's command line, so that a later one can be held to it. */
import { join } from 'node:path';
import { writeModel } from '../../app/model/onnx/write-model.ts';
import { classifier, detector, quantisedEncoder } from '../../app/session/samples/models.ts';
import { runCli } from '../testing/run-cli.ts';

/** A command's arguments, subcommands and flags, as `<>`, `serve`, `-o`, `--port <>`, `--repro []`. */
export async function usageOf(command: string): Promise<string[]> {
  const { stdout } = await runCli([...command.split(' ').filter(Boolean), '--help']);
  const [usage = '', ...lines] = stdout.split('\n');
  const unnamed = (text: string) => text.replace(/([<[])[^\]>]*?(\.{3})?([\]>])/g, '$1$2$3');
  const flags = lines.flatMap((line) => /^ {2}(-\S+(?: \S+)*)/.exec(line)?.[1]?.split(', ') ?? []);
  const listed = /^Commands:\n((?: .*\n)*)/m.exec(stdout)?.[1] ?? '';
  return [
    ...(usage.replace(/\[options\]|\[command\]/g, '').match(/[<[]\S+/g) ?? []),
    ...(listed.match(/(?<=^ {2})\S+/gm) ?? []),
    ...flags,
  ].map(unnamed);
}

/** The files that the recorded command lines name. */
export async function writeSamples(folder: string): Promise<void> {
  for (const [name, make] of Object.entries({ classifier, detector, encoder: quantisedEncoder })) {
    await writeModel(make(), join(folder, `${name}.onnx`));
  }
}

function fieldsOf(value: unknown, path = ''): string[] {
  if (value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, `${path}[]`));
  if (typeof value !== 'object') return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, field]) => fieldsOf(field, `${path}.${key}`));
}

/** The exit code of a command line, and each field of its JSON, as `.blockers[].rule: string`. */
export async function answerOf(
  line: string,
  cwd: string,
): Promise<{ code: number | null; fields: string[] }> {
  const { code, stdout } = await runCli(line.split(' '), { cwd });
  return { code, fields: [...new Set(fieldsOf(JSON.parse(stdout)))] };
}
