/** `build --recipe`: what a record asks for, as far as this machine can do it. */
import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { AppError } from '../../../app/base/errors.ts';
import { isSameFile } from '../../../app/base/files/write-whole.ts';
import type { DataChoice } from '../../../app/runtime/data/data-choice.ts';
import { holdsImages } from '../../../app/runtime/data/open-data.ts';
import { byDimension, unknownDimensions } from '../../../app/runtime/profiles/named-dimensions.ts';
import { describeShape, type GivenProfile } from '../../../app/runtime/profiles/profile.ts';
import {
  flagOf,
  type BuildOptions,
  type OptionName,
} from '../../../app/runtime/tensorrt/engine/build-flags.ts';
import { builderFeatures, withoutRefused } from '../../../app/runtime/tensorrt/engine/builder-features.ts';
import type { Release } from '../../../app/runtime/tensorrt/installations/installation.ts';
import type { Toolchain } from '../../../app/runtime/tensorrt/library/toolchain.ts';
import type { PipelinePlan } from '../../../app/tasks/pipeline/contract.ts';
import { recordPathOf, type EngineRecord } from '../../../app/tasks/record/contract.ts';
import { readRecord } from '../../../app/tasks/record/read-record.ts';
import { warn } from '../terminal.ts';

export class Recipe {
  private constructor(
    private readonly path: string,
    readonly record: EngineRecord,
  ) {}

  /** The new engine's record may replace the recipe, which it repeats. The engine itself may not. */
  static async read(path: string, enginePath: string): Promise<Recipe> {
    if (await isSameFile(path, enginePath))
      throw new AppError(
        'would-overwrite-input',
        `${enginePath} is an input of this command, given to --recipe. Choose another name.`,
      );
    if (existsSync(recordPathOf(path)))
      throw new AppError('bad-record', `${path} is an engine. Its recipe is ${recordPathOf(path)}.`);
    const record = await readRecord(path);
    const [step] = record.recipe.unrepeatable;
    if (step !== undefined) {
      const message = `${path} cannot be repeated, because its model was changed in the window ("${step}"). Save the model there, and build that file.`;
      throw new AppError('bad-record', message);
    }
    return new Recipe(path, record);
  }

  /** A record never has a library loaded, since that would run its code. */
  toolchain(typed: Toolchain): Toolchain {
    const needed = this.record.plugins
      .filter(({ name }) => !name.includes('nvinfer'))
      .map(({ name }) => name);
    if (needed.length && !typed.customOps.libraries.length)
      throw new AppError(
        'bad-option',
        `This recipe was built with ${needed.join(' and ')}. Give the path (--staticPlugins).`,
      );
    return { ...typed, parserFlags: { ...this.record.parserFlags, ...typed.parserFlags } };
  }

  /** Another release may lack some of the settings. */
  options(library: Release): BuildOptions {
    const { settings, tensorrt } = this.record;
    const { profiles: _, ...recorded } = { ...settings, device: null, timingCacheFile: null };
    const features = builderFeatures(library);
    const stronglyTyped = recorded.stronglyTyped || builderFeatures(tensorrt).alwaysStronglyTyped;
    const options = withoutRefused(features, { ...recorded, stronglyTyped });
    for (const setting of Object.keys(recorded) as OptionName[]) {
      if (setting !== 'stronglyTyped' && String(options[setting]) !== String(recorded[setting]))
        warn(`${features.title} does not take the recipe's ${flagOf(setting)}, so it is left out.`);
    }
    return options;
  }

  /** `--dim` changes the dimensions that it names, in the recipe's profiles. Other shape flags replace those. */
  profiles(typed: readonly GivenProfile[]): readonly GivenProfile[] {
    const { inputs, settings } = this.record;
    if (!typed.length) return settings.profiles;
    const fits = typed.length === 1 || typed.length === settings.profiles.length;
    const namesKnownDimensions =
      typed.flat().every(({ isDimension }) => isDimension) && !unknownDimensions(inputs, typed.flat()).length;
    if (!fits || !namesKnownDimensions) return typed;
    return byDimension(inputs, settings.profiles).map((recorded, at) => {
      const own = typed[at] ?? typed[0]!;
      return [...recorded.filter(({ name }) => !own.some((range) => range.name === name)), ...own];
    });
  }

  /** Other images are prepared as the recipe's were, unless a flag says otherwise. */
  async data(typed: DataChoice | null, plan: PipelinePlan): Promise<DataChoice | null> {
    const recorded = this.record.recipe.data;
    if (!recorded || (typed && 'files' in typed)) return typed;
    if (typed) {
      const said = Object.entries(typed.image ?? {}).filter(([, value]) => value !== undefined);
      const image = { ...recorded.image, ...Object.fromEntries(said) };
      return (await holdsImages(typed.path)) ? { ...typed, image } : typed;
    }
    const path = resolve(dirname(this.path), recorded.path ?? basename(recorded.name));
    if (existsSync(path)) return { path, image: recorded.image };
    const lost = `This recipe was made with the data ${recorded.name}, which is not at ${path}.`;
    if (plan.precision)
      throw new AppError('needs-data', `${lost} Say where it is, or give other data (--data).`);
    warn(`${lost} Made-up inputs are used in its place.`);
    return null;
  }

  /** Another release may need other fixes, and new weights may come with a new graph. */
  warnOfChanges(made: EngineRecord): void {
    const ports = ({ inputs, outputs }: EngineRecord) =>
      [...inputs, ...outputs].map(({ name, dtype, shape }) => {
        return `${name} ${dtype} ${describeShape(shape.map((size) => (typeof size === 'number' ? size : null)))}`;
      });
    const [before, after] = [ports(this.record), ports(made)];
    const changes = [
      ...before.filter((port) => !after.includes(port)).map((port) => `it lacks ${port}`),
      ...after.filter((port) => !before.includes(port)).map((port) => `it has ${port}`),
    ];
    if (changes.length)
      warn(`This engine has other inputs or outputs than the recipe's: ${changes.join(', ')}.`);
  }
}
