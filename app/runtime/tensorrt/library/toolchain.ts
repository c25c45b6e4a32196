import { AppError } from '../../../base/errors.ts';
import { whyUnusable, type Installation } from '../installations/installation.ts';
import { DEFAULT_CUSTOM_OPS, type CustomOps } from '../plugins/custom-ops.ts';
import type { Verbosity } from './log.ts';
import type { ParserFlags } from './parser-flags.ts';

/** Everything but the model that decides a verdict. Plain data. */
export interface Toolchain {
  /** Null when none was found. */
  readonly installation: Installation | null;
  readonly parserFlags: ParserFlags;
  /** For a check that is given no build settings. Only TensorRT 10 has the choice. */
  readonly stronglyTyped: boolean;
  readonly verbosity: Verbosity;
  readonly customOps: CustomOps;
}

export function makeToolchain(installation: Installation | null, rest: Partial<Toolchain> = {}): Toolchain {
  return {
    parserFlags: {},
    stronglyTyped: false,
    verbosity: 'warning',
    customOps: DEFAULT_CUSTOM_OPS,
    ...rest,
    installation,
  };
}

/** Throws `no-tensorrt`, saying what to do. */
export function requireInstallation({ installation }: Toolchain): Installation {
  if (!installation) {
    throw new AppError(
      'no-tensorrt',
      'No TensorRT was found. Install TensorRT-RTX, which needs no GPU ("trtscope install"), or name the folder of an installation (--tensorrt DIR).',
    );
  }
  const fault = whyUnusable(installation);
  if (fault) throw new AppError('no-tensorrt', fault);
  return installation;
}
