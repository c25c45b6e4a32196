import type { Model } from '../../../model/onnx/model.ts';
import type { Batch, DataSet } from '../../../runtime/data/data-set.ts';
import { madeUpData } from '../../../runtime/data/made-up-data.ts';
import { engineBatches, type RunInputs } from '../../../runtime/data/run-inputs.ts';
import type { EngineFacts } from '../../../runtime/tensorrt/engine/engine.ts';

/** The data in the batches that `trtscope build` runs, so that a fault which it saw shows here too. */
export function engineData(model: Model, facts: EngineFacts, inputs: RunInputs): DataSet {
  const within = (data: DataSet): DataSet => ({
    ...data,
    async *batches({ signal } = {}) {
      if (data.count) yield* engineBatches(model, facts, { ...inputs, data: inputs.data && data }, signal);
    },
    filter: (keep) => within(data.filter(keep)),
  });
  return within(inputs.data ?? madeUpData(model));
}

export function onlyBatch(data: DataSet, batch: Batch): DataSet {
  return {
    ...data,
    count: batch.samples.length,
    async *batches() {
      yield batch;
    },
  };
}
