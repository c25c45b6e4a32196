/** Faults of a model's files. The reader finds and words them (`app/model/onnx`); these texts are for the catalogue. */
import type { FileFault } from '../../../model/onnx/file-fault.ts';
import type { Finding, RuleText } from './rule.ts';

const TEXTS: Record<FileFault['rule'], readonly [title: string, summary: string, advice: string]> = {
  'empty-file': ['Empty file', 'The file has no bytes at all.', 'Download or export it again.'],
  'git-lfs-pointer': [
    'Git LFS pointer',
    'The file is the pointer that Git LFS leaves in place of the model.',
    'Run "git lfs pull".',
  ],
  'not-a-model': [
    'Not an ONNX model',
    'The file is something else, such as a web page, an engine or a PyTorch checkpoint.',
    'Open the .onnx file, or export one.',
  ],
  'truncated-file': [
    'File cut short',
    'The file ends in the middle of the model.',
    'Download or copy it again.',
  ],
  'corrupt-file': [
    'Damaged file',
    'The file begins like a model and cannot be decoded.',
    'Get it again, copied as binary.',
  ],
  'model-too-large': [
    'Graph too large to read',
    'The graph has more nodes, names or levels of bodies than trtscope reads. Weights do not count.',
    'Export the model in parts, or without unrolling its loops.',
  ],
  'weights-missing': [
    'Weights file missing',
    'A file of external weights is not where the model says.',
    'Copy it beside the model, or relink it.',
  ],
  'weights-truncated': [
    'Weights file too short',
    'A file of external weights ends before its tensors do.',
    'Copy or download it again.',
  ],
  'weights-backslash-path': [
    'Windows path to the weights',
    'The path of the weights has a backslash, which only Windows takes for a separator.',
    'Relink the weights.',
  ],
  'weights-outside-folder': [
    "Weights outside the model's folder",
    "The model names a file outside its own folder, which is not read without the user's leave.",
    'Copy the weights beside the model, or pass --allow-folder.',
  ],
  'weights-wrong-size': [
    'Tensor of the wrong size',
    "A tensor's data does not match its type and shape.",
    'Export the model again.',
  ],
};

export const fileRules: RuleText[] = Object.entries(TEXTS).map(([id, [title, summary, advice]]) => {
  return { id, title, summary, advice, modelIsWrong: id === 'weights-wrong-size' };
});

export function fileFinding(
  { rule: id, explanation, advice, folder }: FileFault,
  tensors: Finding['tensors'] = [],
): Finding {
  const rule = fileRules.find((each) => each.id === id)!;
  return {
    stage: 'file',
    rule,
    node: null,
    message: '',
    explanation,
    advice,
    modelIsWrong: !!rule.modelIsWrong,
    parserError: null,
    foundBy: 'reader',
    relatedNodes: [],
    owners: [],
    tensors,
    upstream: null,
    source: null,
    folder,
  };
}
