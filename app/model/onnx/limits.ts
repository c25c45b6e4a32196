import { formatNumber } from '../../base/counts.ts';
import { ModelFileError } from './file-fault.ts';

const MIB = 2 ** 20;
const MOST_NODES = 500_000;

/**
 * What the reader takes, checked before it is decoded or inlined, so that a refusal is quick and small in memory.
 * Weights do not count: they stay on disk, and may be of any size. The largest real graphs have some 100,000 nodes.
 */
export const LIMITS = {
  nodes: { most: MOST_NODES, unit: 'nodes' },
  writtenOut: { most: MOST_NODES, unit: 'nodes or calls when its functions are written out' },
  messages: { most: 2_500_000, unit: 'nodes, attributes, tensors and declarations' },
  values: { most: 16_000_000, unit: 'names and numbers outside its weights' },
  /** TensorRT stops at 24. */
  nesting: { most: 28, unit: 'levels of nested bodies' },
  structureBytes: { most: 512 * MIB, unit: 'bytes outside its weights' },
  /** Text is read whole, and grows some twentyfold in memory. */
  textBytes: { most: 64 * MIB, unit: 'bytes of text' },
} as const;

export function enforceLimit(name: keyof typeof LIMITS, amount: number): void {
  const { most, unit } = LIMITS[name];
  if (amount <= most) return;
  throw new ModelFileError({
    rule: 'model-too-large',
    explanation: `The model has more than ${formatNumber(most)} ${unit}, which is the most that trtscope reads.`,
    advice:
      name === 'textBytes'
        ? 'Save it in the binary format: onnx.save(onnx.load(PATH), "model.onnx").'
        : 'If the file is sound, export the model in parts, or without unrolling its loops.',
  });
}
