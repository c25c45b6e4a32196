/** A profile that is missing or cannot run, with the flags that would do. */
import { AppError } from '../../../app/base/errors.ts';
import { joinWords, shellOf } from '../../../app/base/shell-words.ts';
import type { Model } from '../../../app/model/onnx/model.ts';
import { mapBounds, type ProfileInput } from '../../../app/runtime/profiles/profile.ts';
import { formatDimensionFlags } from '../../../app/runtime/profiles/shape-flags.ts';
import type { ProfileProblem } from '../../../app/runtime/profiles/validate-profile.ts';
import type { SizeRefusal } from '../../../app/tasks/export/contract.ts';
import { derivedText, profileFields } from '../../../app/tasks/export/profile-fields.ts';
import { suggestProfiles, suggestSizes } from '../../../app/tasks/export/suggest-sizes.ts';

interface Misfit {
  readonly inputs: readonly ProfileInput[];
  readonly problems: readonly ProfileProblem[];
}

export function profileError(model: Model, misfit: Misfit): AppError {
  const lines = misfit.problems.map(({ message }) => message);
  if (misfit.problems.some(({ rule }) => rule === 'missing-range')) {
    lines.push(
      'An engine takes only the sizes that it was built for. Add these flags, with your own MIN:OPT:MAX:',
      indented(missingFlags(model, misfit)),
    );
  }
  return new AppError('bad-profile', lines);
}

/** With suggested sizes where there are any. */
function missingFlags(model: Model, { inputs, problems }: Misfit): string[] {
  const fields = profileFields(inputs);
  const missing = fields.filter(({ label }) => problems.some(({ dimension }) => dimension === label));
  // Sizes that were chosen together are offered only together.
  const isAll = fields.every((field) => field.isDerived || missing.includes(field));
  const profiles = isAll ? suggestProfiles(model, inputs) : [suggestSizes(model, inputs)];
  const shown = fields.filter(
    (field) =>
      missing.includes(field) ||
      (field.isDerived &&
        profiles.some((text) => text[field.key] && text[field.key]!.max !== derivedText(field, text).max)),
  );
  return formatDimensionFlags(
    profiles.map((text) =>
      shown.map(({ key, label, length }) => ({
        name: label,
        ...mapBounds((bound) => Array<string>(length ?? 1).fill(text[key]?.[bound] ?? bound.toUpperCase())),
      })),
    ),
  );
}

export function sizeError({ profile, message, offer }: SizeRefusal, profiles: number): AppError {
  const lines = [profiles > 1 ? `Profile ${profile}: ${message}` : message];
  if (offer) lines.push(`It runs with ${offer.change}:`, indented(offer.flags));
  return new AppError('bad-profile', lines);
}

function indented(flags: readonly string[]): string {
  return `  ${joinWords(flags, shellOf(process.platform))}`;
}
