/** Writes compressed weights into a model, each with a DequantizeLinear that TensorRT fuses into the product. */
import type { ModelIndex } from '../../../model/onnx/model-index.ts';
import type { Model } from '../../../model/onnx/model.ts';
import type { Job } from '../job/job.ts';
import type { Layer } from '../layers/layer.ts';
import { Rewiring } from '../layers/rewiring.ts';
import { CALIBRATION_DEFAULTS } from '../result/contract.ts';
import { compress, type Compressed } from './compress.ts';

export type Storage = 'int8-weights' | 'int4-weights';

export class WeightWriter {
  readonly blockSize: number;
  /** The models of a search share their weights, which are then staged only once. */
  private readonly compressed = new Map<string, Compressed>();

  constructor(
    private readonly index: ModelIndex,
    private readonly job: Pick<Job, 'settings' | 'signal' | 'progress'>,
  ) {
    this.blockSize = job.settings.calibration?.blockSize ?? CALIBRATION_DEFAULTS.blockSize;
  }

  async write(chosen: ReadonlyMap<Layer, Storage>, typeOf: (layer: Layer) => unknown): Promise<Model> {
    const { settings, signal, progress } = this.job;
    const edit = new Rewiring(this.index);
    const written = new Map<string, string>();
    for (const [at, [layer, storage]] of [...chosen].entries()) {
      const { entry, weights, isTransposed } = layer;
      const outputAxis = (layer.outputAxis === 0) === isTransposed ? 1 : 0;
      // Layers that share their weights still do.
      const key = `${entry.scope} ${storage} ${outputAxis} ${isTransposed} ${String(typeOf(layer))} ${weights.name}`;
      if (!this.compressed.has(key)) {
        progress('Rounding the weights', at / chosen.size);
        const blocks = { blockSize: this.blockSize, clips: settings.calibration?.clip !== 'max' };
        this.compressed.set(
          key,
          await compress(weights, { outputAxis, ...(storage === 'int4-weights' && blocks) }, signal),
        );
      }
      if (!written.has(key)) {
        const { levels, scales, attributes } = this.compressed.get(key)!;
        const name = edit.dequantize(weights.name, levels, scales, attributes);
        written.set(
          key,
          isTransposed ? edit.add('Transpose', weights.name, 'transposed', [name], { perm: [1, 0] }) : name,
        );
      }
      edit.feed({ entry, position: 1 }, written.get(key)!);
    }
    return edit.finish();
  }
}
