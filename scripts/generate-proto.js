import { execFileSync } from 'node:child_process';
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Compiles the ONNX schema to static code, which needs no `eval` and starts faster than reflection. */
export function generateProto(root) {
  const schema = join(root, 'app/onnx/onnx.proto');
  const folder = join(root, 'app/onnx/generated');
  if (modified(join(folder, 'wire.d.ts')) > modified(schema)) return;
  mkdirSync(folder, { recursive: true });
  const omitted = ['create', 'verify', 'convert', 'delimited', 'typeurl', 'service'].map(
    (part) => `--no-${part}`,
  );
  const pbjs = join(root, 'node_modules/protobufjs-cli/bin/pbjs');
  const options = ['-t', 'static-module', '-w', 'esm', '--null-defaults', '--dts', ...omitted];
  execFileSync(process.execPath, [pbjs, ...options, '-o', join(folder, 'wire.js'), schema], {
    stdio: 'inherit',
  });
}
