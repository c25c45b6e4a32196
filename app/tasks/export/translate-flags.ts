/** Applies the table of trtexec's flags, for the command line and for a pasted line alike. */
import { groupBy } from '../../base/group-by.ts';
import {
  ACCEPTED,
  formatFlag,
  OTHER_POOL,
  REFUSED,
  RENAMED,
  type Flag,
  type Refusal,
} from './trtexec-flags.ts';

export interface Translation {
  /** What trtscope is asked for, in its own spelling and in the given order. A flag that no rule knows stays. */
  readonly flags: readonly Flag[];
  /** Where a flag means something else here. */
  readonly differences: readonly string[];
  /** Of the flags that leave the engine as it is. */
  readonly unused: readonly string[];
  readonly refused: readonly (Omit<Refusal, 'flags'> & { readonly typed: string })[];
}

/** `--best` is all of these at once. */
const PRECISIONS = new Set(['fp16', 'bf16', 'int8', 'fp8', 'int4']);

/** A flag that passes through unchanged is returned as the same object. */
export function translateFlags(given: readonly Flag[]): Translation {
  const hasBest = given.some(({ flag }) => flag === 'best');
  const flags: Flag[] = [];
  const differences: string[] = [];
  const unused: { typed: string; note: string }[] = [];
  const refused: { typed: string; rule: Refusal }[] = [];
  for (const each of given.flatMap(onePoolEach)) {
    if (hasBest && PRECISIONS.has(each.flag)) continue;
    const typed = formatFlag(each);
    const renaming = ruleFor(RENAMED, each);
    const acceptance = ruleFor(ACCEPTED, each);
    const refusal = isOtherPool(each) ? OTHER_POOL : ruleFor(REFUSED, each);
    if (renaming) {
      const [flag, value] = renaming.becomes.slice(2).split('=');
      flags.push({ flag: flag!, value: value?.replace('VALUE', () => each.value ?? '') ?? null });
      if (renaming.note) differences.push(`${typed} is taken as ${renaming.becomes}. ${renaming.note}`);
    } else if (acceptance) unused.push({ typed, note: acceptance.note });
    else if (refusal) refused.push({ typed, rule: refusal });
    else flags.push(each);
    if (each.flag === 'memPoolSize' && !refusal && /[KMG]i?B\s*$/i.test(each.value ?? ''))
      differences.push(
        `${typed} is taken as it reads. trtexec looks only at the last letter, and takes it for bytes.`,
      );
  }
  const listOf = (group: readonly { typed: string }[]) => group.map(({ typed }) => typed).join(' ');
  return {
    flags,
    differences,
    unused: [...groupBy(unused, ({ note }) => note)].map(
      ([note, group]) => `No effect on the engine: ${listOf(group)}. ${note}`,
    ),
    refused: [...groupBy(refused, ({ rule }) => rule)].map(([rule, group]) => ({
      ...rule,
      typed: listOf(group),
    })),
  };
}

function ruleFor<Rule extends Pick<Refusal, 'flags' | 'values'>>(
  rules: readonly Rule[],
  { flag, value }: Flag,
) {
  return rules.find(
    ({ flags, values }) => flags.split(' ').includes(flag) && (!values || values.includes(value ?? '')),
  );
}

function onePoolEach(given: Flag): Flag[] {
  if (given.flag !== 'memPoolSize' || !given.value?.includes(',')) return [given];
  return given.value.split(',').map((value) => ({ flag: given.flag, value }));
}

function isOtherPool({ flag, value }: Flag): boolean {
  return flag === 'memPoolSize' && /^\s*(dla\w*|tactic\w*)\s*:/i.test(value ?? '');
}
