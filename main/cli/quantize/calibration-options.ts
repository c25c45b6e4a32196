/** The flags of `quantize` for 8 bits and fewer. The task checks their values, since the window has them too. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import {
  BLOCK_SIZES,
  CALIBRATION_DEFAULTS,
  CLIPS,
  type Calibration,
} from '../../../app/tasks/quantize/result/contract.ts';

function number(text: string): number {
  if (/\d/.test(text) && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('It takes a number.');
}

export function addCalibrationOptions(command: Command): void {
  const { percentile, smoothing, blockSize } = CALIBRATION_DEFAULTS;
  command
    .optionsGroup('Calibration, for 8 bits and fewer:')
    .addOption(
      new Option(
        '--clip <method>',
        'how the largest value that a scale covers is chosen (default: least-squares)',
      ).choices(CLIPS),
    )
    .option(
      '--percentile <P>',
      `clip the activations at this percentile (default for --clip percentile: ${percentile})`,
      number,
    )
    .option(
      '--smoothing <A>',
      `SmoothQuant's exponent, from 0 (off) to 1 (default: ${smoothing} for int8, in the layers where it helps)`,
      number,
    )
    .option('--no-bias-correction', 'do not take the mean error of the rounding out of the biases')
    .option(
      '--block-size <N>',
      `how many INT4 weights share a scale: ${BLOCK_SIZES.join(', ')}; TensorRT 10 needs 64 or 128 (default: ${blockSize})`,
      number,
    );
}

export function readCalibrationOptions(command: Command): Calibration {
  const { clip, percentile, smoothing, biasCorrection, blockSize } = command.opts<Calibration>();
  return { clip, percentile, smoothing, blockSize, biasCorrection: biasCorrection ? undefined : false };
}
