import type { Fix } from './definition/fix.ts';
import { axesAsShapes } from './fixes/axes-as-shapes.ts';
import { computeBatchStatistics } from './fixes/compute-batch-statistics.ts';
import { decomposeAttention } from './fixes/decompose-attention.ts';
import { dilateWeights } from './fixes/dilate-weights.ts';
import { dropAddedZeros } from './fixes/drop-added-zeros.ts';
import { dropUnusedOutputs } from './fixes/drop-unused-outputs.ts';
import { expandFunctions } from './fixes/expand-functions.ts';
import { expandFusedOperators } from './fixes/expand-fused-operators.ts';
import { foldConstants } from './fixes/fold-constants.ts';
import { foldNonZero } from './fixes/fold-nonzero.ts';
import { freezeWeights } from './fixes/freeze-weights.ts';
import { giveLoopCondition } from './fixes/give-loop-condition.ts';
import { inlineFunctions } from './fixes/inline-functions.ts';
import { keepBlockQuantised } from './fixes/keep-block-quantised.ts';
import { lengthToInput } from './fixes/length-to-input.ts';
import { liftVectors } from './fixes/lift-vectors.ts';
import { lowerBitOperators } from './fixes/lower-bit-operators.ts';
import { lowerCol2Im } from './fixes/lower-col2im.ts';
import { lowerDeformConv } from './fixes/lower-deform-conv.ts';
import { lowerDft } from './fixes/lower-dft.ts';
import { lowerEfficientNms } from './fixes/lower-efficient-nms.ts';
import { lowerLinearAttention } from './fixes/lower-linear-attention.ts';
import { lowerMaxRoiPool } from './fixes/lower-max-roi-pool.ts';
import { lowerPooling } from './fixes/lower-pooling.ts';
import { lowerResizeOptions } from './fixes/lower-resize-options.ts';
import { lowerRoiAlign } from './fixes/lower-roi-align.ts';
import { lowerRunningTotals } from './fixes/lower-running-totals.ts';
import { maskToWhere } from './fixes/mask-to-where.ts';
import { matchTypes } from './fixes/match-types.ts';
import { nameSqueezeAxes } from './fixes/name-squeeze-axes.ts';
import { openBatch } from './fixes/open-batch.ts';
import { padOutputs, padSelections } from './fixes/pad-selections.ts';
import { emulateQuantisation, removeQuantisation } from './fixes/quantised-to-float.ts';
import { scatterInRounds } from './fixes/scatter-in-rounds.ts';
import { sequencesToTensors } from './fixes/sequences-to-tensors.ts';
import { floatBiases, moveZeroPoints, qLinearToQdq, symmetricQdq } from './fixes/symmetric-qdq.ts';
import { uint64AsInt64 } from './fixes/uint64-as-int64.ts';
import { widenIntegers } from './fixes/widen-integers.ts';
import { widenInterface } from './fixes/widen-interface.ts';
import { writeOutFormulas } from './fixes/write-out-formulas.ts';
import { writeOutResize } from './fixes/write-out-resize.ts';

/**
 * In the order of trying. Where two can mend one node, the one that changes less comes first, and one that
 * keeps INT8 comes before one that gives it up.
 */
export const FIXES: readonly Fix[] = [
  inlineFunctions,
  dropUnusedOutputs,
  foldConstants,
  foldNonZero,
  keepBlockQuantised,
  qLinearToQdq,
  floatBiases,
  symmetricQdq,
  moveZeroPoints,
  emulateQuantisation,
  matchTypes,
  uint64AsInt64,
  widenIntegers,
  maskToWhere,
  sequencesToTensors,
  padSelections,
  padOutputs,
  lowerRoiAlign,
  lowerEfficientNms,
  expandFusedOperators,
  expandFunctions,
  decomposeAttention,
  lowerDeformConv,
  lowerMaxRoiPool,
  lowerCol2Im,
  lowerPooling,
  lowerResizeOptions,
  dilateWeights,
  computeBatchStatistics,
  lowerBitOperators,
  scatterInRounds,
  lowerRunningTotals,
  lowerDft,
  axesAsShapes,
  liftVectors,
  lowerLinearAttention,
  writeOutFormulas,
  giveLoopCondition,
  nameSqueezeAxes,
  openBatch,
  dropAddedZeros,
  removeQuantisation,
  lengthToInput,
  writeOutResize,
  widenInterface,
  freezeWeights,
];
