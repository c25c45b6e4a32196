/** What `build` does before it builds: fixes and a precision. */
import { Option, type Command } from 'commander';
import { AppError } from '../../app/base/errors.ts';
import type { PipelinePlan } from '../../app/tasks/pipeline/contract.ts';
import { TARGETS } from '../../app/tasks/quantize/result/contract.ts';
import type { PrecisionWish } from '../../app/tasks/record/contract.ts';
import { errorShare } from './error-share.ts';
import { addFixOptions, readFixOptions } from './fix-options.ts';
import { collect } from './repeatable.ts';

interface Flags {
  readonly fix?: boolean;
  readonly precision?: PrecisionWish['target'];
  readonly maxError?: number;
  readonly keepFp32?: readonly string[];
  readonly fp16?: boolean;
  readonly bf16?: boolean;
}

export function addPlanOptions(command: Command): Command {
  command
    .optionsGroup('Fixes:')
    .option('--fix', 'first apply the fixes that are proved to keep the inputs, outputs and results');
  return addFixOptions(command)
    .optionsGroup('Precision:')
    .addOption(
      new Option(
        '--precision <precision>',
        'convert the model first; auto picks the fastest engine within the budget',
      )
        .choices(['auto', 'fp32', ...TARGETS])
        .conflicts(['fp16', 'bf16']),
    )
    .option(
      '--max-error <E>',
      'the budget: the largest error of an output (default: 1% for fp16, 3% for bf16, 5% for 8 bits and fewer)',
      errorShare,
    )
    .option(
      '--keep-fp32 <pattern>',
      'keep the nodes of this name or operator in FP32; * stands for any text; may be repeated',
      collect,
    );
}

/** The flags that were typed are laid over the recipe. */
export function readPlanOptions(command: Command, recipe?: PipelinePlan): PipelinePlan {
  return {
    fix: readFix(command, recipe?.fix ?? null),
    precision: readPrecision(command, recipe?.precision ?? null),
  };
}

/** A consent asks for the fixes too. */
function readFix(command: Command, kept: PipelinePlan['fix']): PipelinePlan['fix'] {
  const { consent, allowUnproved, skip } = readFixOptions(command);
  if (!command.opts<Flags>().fix && !consent.length && !allowUnproved && !skip.length) return kept;
  return {
    consent: [...new Set([...(kept?.consent ?? []), ...consent])],
    allowUnproved: allowUnproved || !!kept?.allowUnproved,
    skip: [...new Set([...(kept?.skip ?? []), ...skip])],
  };
}

function readPrecision(command: Command, kept: PrecisionWish | null): PrecisionWish | null {
  const { precision, maxError, keepFp32 = [], fp16, bf16 } = command.opts<Flags>();
  if (kept && (fp16 || bf16)) {
    const flag = fp16 ? 'fp16' : 'bf16';
    const message = `--${flag} would drop the recipe's budget and its FP32 nodes. Write --precision ${flag} to keep them.`;
    throw new AppError('bad-option', message);
  }
  const target = precision ?? kept?.target;
  if (!target) {
    if (maxError === undefined && !keepFp32.length) return null;
    const flag = keepFp32.length ? '--keep-fp32' : '--max-error';
    const instead = fp16 || bf16 ? ` in place of --${fp16 ? 'fp16' : 'bf16'}` : '';
    throw new AppError('bad-option', `${flag} needs --precision${instead}.`);
  }
  // A calibration was chosen for its precision. The user's budget, and a node that needs FP32, hold in any.
  const base: Partial<PrecisionWish> | null =
    kept?.target === target
      ? kept
      : { overrides: kept?.overrides?.filter((each) => each.precision === 'fp32') };
  return {
    ...base,
    target,
    maxError: maxError ?? kept?.maxError,
    keepFp32: [...new Set([...(kept?.keepFp32 ?? []), ...keepFp32])],
  };
}
