import { basename, dirname, resolve } from 'node:path';
import { formatNumber } from '../../base/counts.ts';
import { AppError } from '../../base/errors.ts';
import { assertOrdinaryFile, describeFileError } from '../../base/files/file-error.ts';
import { realPath } from '../../base/files/real-path.ts';
import { weightsLocator } from './external-data.ts';
import { ModelFileError, type FileFault } from './file-fault.ts';
import { fileStamp } from './file-stamp.ts';
import { describeText, HEAD_BYTES, isText, notAModel, recogniseSignature } from './foreign-formats.ts';
import { modelFromWire, type Origin } from './from-wire.ts';
import { enforceLimit } from './limits.ts';
import type { ModelFile } from './model-file.ts';
import type { Model, Tensor } from './model.ts';
import { Opening } from './opening.ts';
import { fileSource, skim } from './skim.ts';
import { bytesFieldHeader, memorySource, WireError, type ByteSource } from './wire-format.ts';
import { limitWrittenOut } from './written-out.ts';

const GET_IT_AGAIN = 'Download or export it again, and compare its size with the original.';

/**
 * Reads a model's structure and leaves its weights on disk. Throws a `ModelFileError` when the file holds no
 * model, and an `AppError` with the code `path-unreadable` when it cannot be read at all.
 */
export async function readModel(givenPath: string): Promise<ModelFile> {
  const path = resolve(givenPath);
  const opening = new Opening();
  try {
    const file = opening.hold(path, realPath(path) ?? path);
    const { stats } = file;
    assertOrdinaryFile(stats, 'read', givenPath);
    // Locating a weights file holds it, so that the weights are those of this moment too.
    const origin = { path, folder: dirname(path), opening: opening.id, onExternal: weightsLocator() };
    const content = await readContent(fileSource(file), origin);
    return { path, name: basename(path), bytes: file.size, stamp: fileStamp(stats), opening, ...content };
  } catch (error) {
    opening.close();
    throw describeFileError(error, 'read', givenPath);
  }
}

/** For a caller to whom a file that holds no model is an answer. A path that cannot be read is still thrown. */
export function readModelOrFault(path: string): Promise<ModelFile | FileFault> {
  return readModel(path).catch((error: unknown) => {
    if (error instanceof ModelFileError) return error.fault;
    throw error;
  });
}

/** Decodes a binary model that is in memory, weights included. External data is looked for in `folder`. */
export function decodeModel(bytes: Uint8Array, folder = '.'): Model {
  return decodeBinary(memorySource(bytes), { path: '', folder: resolve(folder) }, Infinity);
}

/** Decodes a bare `TensorProto`, as in ONNX's `.pb` test data. Null when the bytes are something else. */
export function decodeTensor(bytes: Uint8Array): Tensor | null {
  // Framed as the one initializer (field 5) of a model's graph (field 7).
  const graph = Buffer.concat([bytesFieldHeader(5, bytes.length), bytes]);
  try {
    const [tensor] = decodeModel(Buffer.concat([bytesFieldHeader(7, graph.length), graph])).graph
      .initializers;
    return tensor && tensor.dtype !== 'undefined' && tensor.storage.kind !== 'external' ? tensor : null;
  } catch (error) {
    if (error instanceof ModelFileError) return null;
    throw error;
  }
}

async function readContent(source: ByteSource, origin: Origin): Promise<Pick<ModelFile, 'model' | 'format'>> {
  const head = readBytes(source, 0, HEAD_BYTES);
  const foreign = recogniseSignature(head);
  if (foreign) throw new ModelFileError(foreign);
  if (!isText(head)) return { format: 'binary', model: decodeBinary(source, origin) };

  const start = new TextDecoder().decode(head);
  const format = textFormatOf(start);
  if (!format) throw new ModelFileError(describeText(start));
  enforceLimit('textBytes', source.size);
  const text = new TextDecoder().decode(readBytes(source, 0, source.size));
  const { textToBinary } = await import('./text-model.ts');
  return { format, model: decodeBinary(memorySource(textToBinary(text, format)), origin, Infinity) };
}

function textFormatOf(start: string): 'text' | 'json' | null {
  const field = '(ir_?version|producer_?name|opset_?import|graph)';
  if (new RegExp(`^\\s*\\{.*"${field}"\\s*:`, 'is').test(start)) return 'json';
  return new RegExp(`^${field}\\s*[:{]`).test(start.replace(/^\s*#.*$/gm, '').trimStart()) ? 'text' : null;
}

function readBytes(source: ByteSource, start: number, length: number): Buffer {
  const bytes = Buffer.alloc(Math.max(0, Math.min(length, source.size - start)));
  source.copy(bytes, 0, start, start + bytes.length);
  return bytes;
}

function decodeBinary(source: ByteSource, origin: Origin, keepUpTo?: number): Model {
  let model: Model | null;
  try {
    model = modelFromWire(skim(source, keepUpTo), origin);
  } catch (error) {
    if (error instanceof AppError || (error as NodeJS.ErrnoException).syscall) throw error;
    throw new ModelFileError(describeDamage(source, error));
  }
  if (model) {
    limitWrittenOut(model);
    return model;
  }
  throw new ModelFileError(
    startsLikeAModel(source)
      ? truncated('The file is incomplete: it ends after the header, before the graph.')
      : notAModel(
          'protobuf data with no ONNX graph (a TensorFlow graph or a saved tensor, perhaps)',
          'Export the model to ONNX.',
        ),
  );
}

/** Writers put `ir_version` first, then the producer, the graph or the opsets. A saved tensor differs in the second. */
function startsLikeAModel(source: ByteSource): boolean {
  const [tag, version, nextTag] = readBytes(source, 0, 3);
  return (
    tag === 0x08 &&
    (version ?? 0) < 0x80 &&
    [undefined, 0x12, 0x1a, 0x22, 0x28, 0x32, 0x3a, 0x42].includes(nextTag)
  );
}

function truncated(explanation: string): FileFault {
  return { rule: 'truncated-file', explanation, advice: GET_IT_AGAIN };
}

function describeDamage(source: ByteSource, error: unknown): FileFault {
  if (!startsLikeAModel(source)) {
    return notAModel(
      'binary data of an unknown kind',
      'If it holds the weights of a model (.data, .bin), open the .onnx file beside it. Otherwise export the model to ONNX.',
    );
  }
  if (error instanceof WireError && error.neededSize !== null) {
    return truncated(
      `The file is cut short: it has ${formatNumber(source.size)} bytes, and its content needs at least ${formatNumber(error.neededSize)}. It is probably an incomplete download.`,
    );
  }
  // Download managers reserve the full size first, and leave zeros where they did not get to.
  if (readBytes(source, Math.max(0, source.size - 16), 16).every((byte) => byte === 0)) {
    return truncated('The file is incomplete: it ends in zeros, as an interrupted download or copy does.');
  }
  const place = error instanceof WireError ? ` at byte ${formatNumber(error.position)}` : '';
  return {
    rule: 'corrupt-file',
    explanation: `The file begins as an ONNX model but is damaged${place}: its protobuf encoding cannot be read.`,
    advice: `${GET_IT_AGAIN} A transfer in text mode, or Git's line-ending conversion, does this.`,
  };
}
