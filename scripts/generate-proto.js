import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** The schema as the binary decoder sees it: the same bytes, with less of them interpreted. */
function forBinaryDecoding(schema) {
  const { Model, Graph, Attribute, ValueInfo, Type, Dim, Tensor } = schema.nested;
  // What the product has no use for survives as unknown fields.
  delete Model.fields.domain;
  delete Model.fields.modelVersion;
  delete Graph.fields.quantizationAnnotation;
  delete schema.nested.Annotation;
  for (const [message, field] of [
    [Attribute, 'docString'],
    [Type, 'denotation'],
    [Dim, 'denotation'],
  ]) {
    delete message.fields[field];
  }
  // Integers let the values of a later ONNX release pass through.
  Attribute.fields.type.type = Tensor.fields.dataLocation.type = 'int32';
  delete Attribute.nested;
  delete Tensor.nested;
  // Types are decoded apart, so that one with unknown fields can be kept as it came.
  ValueInfo.fields.type.type = Attribute.fields.tp.type = Attribute.fields.typeProtos.type = 'bytes';
  // Typed lists are taken as their packed bytes; skim.ts packs them where a file did not.
  for (const name of ['floatData', 'int32Data', 'int64Data', 'doubleData', 'uint64Data']) {
    Tensor.fields[name] = { type: 'bytes', id: Tensor.fields[name].id };
  }
  // PAYLOAD_FIELD of wire-format.ts.
  Tensor.fields.payload = { type: 'uint32', id: 19_999_999 };
  return schema;
}

/** Compiles the ONNX schema to static code, which needs no `eval` and starts faster than reflection. */
export async function generateProto(root) {
  const source = join(root, 'app/model/onnx/onnx.proto');
  const folder = join(root, 'app/model/onnx/generated');
  const sources = [source, join(root, 'scripts/generate-proto.js')];
  if (sources.every((path) => modified(join(folder, 'wire.d.ts')) > modified(path))) return;

  const { default: protobuf } = await import('protobufjs');
  const schema = protobuf.parse(readFileSync(source, 'utf8')).root.toJSON();
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'schema.json'), JSON.stringify(schema));
  writeFileSync(join(folder, 'wire.json'), JSON.stringify(forBinaryDecoding(structuredClone(schema))));

  const omitted = ['create', 'verify', 'convert', 'delimited', 'typeurl', 'service'].map(
    (part) => `--no-${part}`,
  );
  const options = ['-t', 'static-module', '-w', 'esm', '--null-defaults', '--dts', ...omitted];
  const pbjs = join(root, 'node_modules/protobufjs-cli/bin/pbjs');
  execFileSync(process.execPath, [pbjs, ...options, '-o', 'wire.js', 'wire.json'], {
    cwd: folder,
    stdio: 'inherit',
  });
}
