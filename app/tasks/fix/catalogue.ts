import type { Fix } from './definition/fix.ts';
import { decomposeAttention } from './fixes/decompose-attention.ts';
import { dropAddedZeros } from './fixes/drop-added-zeros.ts';
import { dropUnusedOutputs } from './fixes/drop-unused-outputs.ts';
import { expandFunctions } from './fixes/expand-functions.ts';
import { expandFusedOperators } from './fixes/expand-fused-operators.ts';
import { foldConstants } from './fixes/fold-constants.ts';
import { foldNonZero } from './fixes/fold-nonzero.ts';
import { freezeWeights } from './fixes/freeze-weights.ts';
import { inlineFunctions } from './fixes/inline-functions.ts';
import { keepBlockQuantised } from './fixes/keep-block-quantised.ts';
import { lengthToInput } from './fixes/length-to-input.ts';
import { lowerCol2Im } from './fixes/lower-col2im.ts';
import { lowerDeformConv } from './fixes/lower-deform-conv.ts';
import { lowerEfficientNms } from './fixes/lower-efficient-nms.ts';
import { lowerMaxRoiPool } from './fixes/lower-max-roi-pool.ts';
import { lowerRoiAlign } from './fixes/lower-roi-align.ts';
import { maskToWhere } from './fixes/mask-to-where.ts';
import { matchTypes } from './fixes/match-types.ts';
import { openBatch } from './fixes/open-batch.ts';
import { padOutputs, padSelections } from './fixes/pad-selections.ts';
import { emulateQuantisation, removeQuantisation } from './fixes/quantised-to-float.ts';
import { sequencesToTensors } from './fixes/sequences-to-tensors.ts';
import { floatBiases, moveZeroPoints, qLinearToQdq, symmetricQdq } from './fixes/symmetric-qdq.ts';
import { widenIntegers } from './fixes/widen-integers.ts';
import { widenInterface } from './fixes/widen-interface.ts';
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
  openBatch,
  dropAddedZeros,
  removeQuantisation,
  lengthToInput,
  writeOutResize,
  widenInterface,
  freezeWeights,
];
