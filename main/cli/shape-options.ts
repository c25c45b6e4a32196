/** The shape flags, for every command that builds or runs a model. */
import type { Command } from 'commander';
import { parseShapeFlags, type GivenShapes, type ShapeFlag } from '../../app/runtime/profiles/shape-flags.ts';

const OPTIONS: readonly [ShapeFlag['flag'], string, string][] = [
  [
    'dim',
    'NAME=MIN:OPT:MAX',
    'the range of a dynamic dimension in every input, as batch=1:8:32 or batch=8; commas give one range for each profile, as past=0,1:128:1023',
  ],
  [
    'minShapes',
    'SHAPES',
    'smallest input sizes, as input:1x3x224x224,mask:1x8 (for a shape tensor, its values)',
  ],
  ['optShapes', 'SHAPES', 'the sizes to tune for; alone, the only sizes'],
  ['maxShapes', 'SHAPES', 'largest input sizes'],
  ['shapes', 'SHAPES', 'the sizes to run with; alone, the only sizes'],
  ['profile', 'N', 'start profile N (from 0); its shape flags follow'],
];

const seen = new WeakMap<Command, ShapeFlag[]>();

export function addShapeOptions(command: Command): Command {
  // Commander keeps one value per option, and loses the order that --profile depends on.
  const flags: ShapeFlag[] = [];
  seen.set(command, flags);
  for (const [flag, placeholder, description] of OPTIONS) {
    command.option(`--${flag} <${placeholder}>`, description);
    command.on(`option:${flag}`, (value: string) => flags.push({ flag, value }));
  }
  return command;
}

/** Throws a usage error for a malformed flag. Whether they suit the model is for `validateProfile`. */
export function readShapeOptions(command: Command): GivenShapes {
  return parseShapeFlags(seen.get(command) ?? []);
}
