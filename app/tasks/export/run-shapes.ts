/** The sizes to run a new engine with (`--shapes`), checked before it is built. */
import {
  mapBounds,
  type GivenProfile,
  type Profile,
  type ProfileInput,
} from '../../runtime/profiles/profile.ts';
import type { NamedShape } from '../../runtime/profiles/shape-flags.ts';
import { findByName } from '../../runtime/profiles/validate-profile.ts';
import { chooseProfile, engineInputName } from '../../runtime/tensorrt/engine/network-inputs.ts';

/** Needs no parse. Shapes that are the first profile's opt, as `--shapes` alone is, are always taken. */
export function mayRefuseRunShapes(
  [first = []]: readonly GivenProfile[],
  shapes: readonly NamedShape[],
): boolean {
  const byInput = first.filter(({ isDimension }) => !isDimension);
  return shapes.some(({ name, dims }) => findByName(byInput, name)?.opt?.join() !== dims.join());
}

/** Throws what the engine's run would. The profiles fit the `inputs`, which are the parser's. */
export function checkRunShapes(
  inputs: readonly ProfileInput[],
  profiles: readonly Profile[],
  shapes: readonly NamedShape[],
): void {
  const renamed = shapes.map(({ name, dims }) => ({ name: engineInputName(inputs, name), dims }));
  const all = profiles.length ? profiles : [[]];
  const asked = inputs.map(({ name, shape }) => {
    const fixed = mapBounds(() => shape as number[]);
    const ranges = all.map((profile) => profile.find((range) => range.name === name) ?? fixed);
    return { name, port: { ranges }, asked: findByName(renamed, name)?.dims };
  });
  chooseProfile({ profileCount: all.length }, asked);
}
