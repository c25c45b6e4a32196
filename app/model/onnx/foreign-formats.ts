/** Names what a file is when it is no binary ONNX model. TensorRT's parser accepts some of these and crashes on others. */
import { formatNumber } from '../../base/counts.ts';
import type { FileFault } from './file-fault.ts';

export const HEAD_BYTES = 1024;

const EXPORT_FROM_PYTORCH =
  'Load it in PyTorch and export it: torch.onnx.export(model, inputs, "model.onnx").';
const UNPACK = 'Unpack it, and open the .onnx file inside.';
const FIND_THE_MODEL = 'Open the .onnx file of the model.';

/** Patterns over the file's first bytes, read as Latin-1. */
/* oxlint-disable no-control-regex */
const ENGINE = /^[fpv]trt|^.{2}\0\0\{.*\}[fpv]trt/s;
const SIGNATURES: readonly (readonly [RegExp, what: string, advice: string])[] = [
  [
    ENGINE,
    'a TensorRT engine',
    'An engine cannot be turned back into a model. Open the .onnx file that it was built from.',
  ],
  [
    /^PK\x03\x04.*(data\.pkl|byteorder|\/code\/|archive_format)/s,
    'a PyTorch checkpoint',
    EXPORT_FROM_PYTORCH,
  ],
  [/^\x80[\x02-\x05]/, 'a Python pickle, such as a PyTorch checkpoint', EXPORT_FROM_PYTORCH],
  [
    /^PK\x03\x04/,
    'a zip archive (PyTorch and Keras checkpoints are too)',
    `${UNPACK} A checkpoint must be exported.`,
  ],
  [
    /^.{4}\0\0\0\0\{"/s,
    'a safetensors file: weights with no graph',
    'Load the weights into their model and export that to ONNX.',
  ],
  [/^GGUF/, 'a GGUF model for llama.cpp', 'Export the original model to ONNX.'],
  [/^\x89HDF\r\n/, 'an HDF5 file, such as a Keras model', 'Convert it to ONNX, for example with tf2onnx.'],
  [/^.{4}TFL3/s, 'a TensorFlow Lite model', 'Convert it to ONNX, for example with tf2onnx.'],
  [/^.{4}ORTM/s, "a model in ONNX Runtime's own .ort format", 'Open the .onnx file that it was made from.'],
  [
    /^(\x1f\x8b|\xfd7zXZ|BZh\d|\x28\xb5\x2f\xfd|7z\xbc\xaf|.{257}ustar)/s,
    'a compressed file or an archive',
    UNPACK,
  ],
  [/^\x93NUMPY/, 'a NumPy array', FIND_THE_MODEL],
  [/^(\x89PNG|\xff\xd8\xff|GIF8)/, 'an image', FIND_THE_MODEL],
  [/^(\x7fELF|MZ\x90)/, 'a program or a shared library', FIND_THE_MODEL],
  [/^%PDF/, 'a PDF document', FIND_THE_MODEL],
];

/** A binary model has a control character among its first few bytes: its field tags are such. */
export function isText(head: Buffer): boolean {
  return !/[\0-\x08\x0e-\x1a\x1c-\x1f]/.test(head.toString('latin1'));
}
/* oxlint-enable no-control-regex */

export function notAModel(what: string, advice: string): FileFault {
  return { rule: 'not-a-model', explanation: `The file is ${what}, not an ONNX model.`, advice };
}

export function recogniseSignature(head: Buffer): FileFault | null {
  if (head.length === 0) {
    return {
      rule: 'empty-file',
      explanation: 'The file is empty: it has 0 bytes.',
      advice: 'The export or download that made it failed before writing anything. Make it again.',
    };
  }
  const text = head.toString('latin1');
  const match = SIGNATURES.find(([pattern]) => pattern.test(text));
  return match ? { ...notAModel(match[1], match[2]), isEngine: match[0] === ENGINE } : null;
}

/** For text that is no model in the text or JSON format either. */
export function describeText(text: string): FileFault {
  if (/^version https:\/\/\S*git-lfs|^version \S+\s+oid sha256:/.test(text)) {
    const size = /^size (\d+)/m.exec(text)?.[1];
    const real = size ? `the real file of ${formatNumber(Number(size))} bytes` : 'the real file';
    return {
      rule: 'git-lfs-pointer',
      explanation: `The file is a Git LFS pointer: a few lines of text that stand in for ${real}.`,
      advice: 'Run "git lfs install" and "git lfs pull" in the clone, or download the file itself.',
    };
  }
  if (/^\s*<(!doctype html|html|head|body|meta|script|!--)/i.test(text)) {
    return notAModel(
      'an HTML page',
      'The download saved a web page, such as a login, an error or the page about the file. Use the direct link to the file.',
    );
  }
  if (/^\s*<\s*ir_version\s*:/.test(text)) {
    return {
      rule: 'not-a-model',
      explanation: "The file is in ONNX's textual syntax, which neither TensorRT nor trtscope reads.",
      advice: 'Convert it: onnx.save(onnx.parser.parse_model(text), "model.onnx").',
    };
  }
  const firstLine = text.trim().split(/\r?\n/, 1)[0]!.slice(0, 60);
  const kind = /^\s*[{[]/.test(text) ? 'JSON text' : /^\s*<\?xml/.test(text) ? 'XML text' : 'plain text';
  return notAModel(
    firstLine ? `${kind} that begins ${JSON.stringify(firstLine)}` : 'blank text',
    "If it was downloaded, it may be the server's error message. Get the .onnx file itself.",
  );
}
