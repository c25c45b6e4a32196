import { AppError } from '../../../base/errors.ts';
import { BLOCK_SIZES, needsData, PRECISION_NAMES, type QuantizeSettings } from '../result/contract.ts';

/** Throws at a setting that is out of range, or that the target would ignore. */
export function checkCalibration({ target, calibration = {} }: QuantizeSettings): void {
  const { clip, percentile, smoothing, biasCorrection, blockSize } = calibration;
  const [hasActivations, hasBlocks] = [needsData(target), target === 'int4-weights'];
  const ignored = (what: string) => `A conversion to ${PRECISION_NAMES[target]} has no ${what}.`;
  const faults: [value: unknown, isRight: boolean, message: string][] = [
    [clip, hasActivations || (hasBlocks && clip !== 'percentile'), ignored(`${clip} clip (--clip)`)],
    [percentile, hasActivations, ignored('percentile clip (--percentile)')],
    [smoothing, hasActivations, ignored('smoothing (--smoothing)')],
    [biasCorrection, hasActivations, ignored('bias correction (--no-bias-correction)')],
    [blockSize, hasBlocks, ignored('blocks (--block-size)')],
    [percentile, !clip || clip === 'percentile', `A ${clip} clip takes no percentile (--percentile).`],
    [
      percentile,
      percentile! > 50 && percentile! <= 100,
      'The percentile must be above 50, and at most 100 (--percentile).',
    ],
    [
      smoothing,
      smoothing! >= 0 && smoothing! <= 1,
      'The exponent for smoothing must be from 0 to 1 (--smoothing).',
    ],
    [
      blockSize,
      BLOCK_SIZES.includes(blockSize!),
      `The block size must be one of ${BLOCK_SIZES.join(', ')} (--block-size).`,
    ],
  ];
  const [, , message] = faults.find(([value, isRight]) => value !== undefined && !isRight) ?? [];
  if (message) throw new AppError('bad-option', message);
}
