/** What `trtscope build` is asked to do: its flags, laid over any recipe. */
import type { Command } from 'commander';
import { AppError } from '../../../app/base/errors.ts';
import { resolveTypedPath } from '../../../app/base/files/typed-path.ts';
import { wholeNumber } from '../../../app/runtime/tensorrt/engine/build-flags.ts';
import { requireInstallation } from '../../../app/runtime/tensorrt/library/toolchain.ts';
import { readBuildOptions } from '../build-options.ts';
import { readDataOptions } from '../input-options.ts';
import { readPlanOptions } from '../plan-options.ts';
import { readShapeOptions } from '../shape-options.ts';
import { readToolchainOptions } from '../toolchain-options.ts';
import { Recipe } from './recipe.ts';

export interface BuildFlags {
  readonly saveEngine: string;
  readonly recipe?: string;
  readonly fp16?: boolean;
  readonly json?: boolean;
  readonly skipInference?: boolean;
  readonly seed?: string;
  readonly dumpProfile?: boolean;
}

export async function readRequest(command: Command) {
  const flags = command.opts<BuildFlags>();
  if (!flags.saveEngine.trim()) throw new AppError('bad-option', '--saveEngine takes a file name.');
  const enginePath = resolveTypedPath(flags.saveEngine);
  const recipe =
    flags.recipe === undefined ? null : await Recipe.read(resolveTypedPath(flags.recipe), enginePath);
  const plan = readPlanOptions(command, recipe?.record.recipe);
  const { profiles, runShapes } = readShapeOptions(command);
  const seed = wholeNumber('seed', flags.seed ?? '1', 2 ** 31 - 1);
  const data = readDataOptions(command);
  const { skipInference } = flags;
  if (skipInference && data && !plan.fix && !plan.precision)
    throw new AppError(
      'bad-option',
      'With --skipInference, the data would not be used. Leave out one of the two.',
    );
  const toolchain = await readToolchainOptions(command);
  const options = readBuildOptions(command, recipe?.options(requireInstallation(toolchain)));
  return {
    recipe,
    toolchain: recipe?.toolchain(toolchain) ?? toolchain,
    job: {
      enginePath,
      plan,
      options: {
        ...options,
        timingCacheFile: options.timingCacheFile && resolveTypedPath(options.timingCacheFile),
      },
      profiles: recipe?.profiles(profiles) ?? profiles,
      data: recipe ? await recipe.data(data, plan) : data,
      shapes: runShapes,
      seed,
      skipInference,
    },
  };
}
