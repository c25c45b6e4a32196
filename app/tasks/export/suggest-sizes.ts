/** Sizes to start the export form from: customary ones, moved to where the model runs. */
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import { operandsOf } from '../../runtime/profiles/dimension-formula.ts';
import { roleOfName, type DimensionRole } from '../../runtime/profiles/dimension-role.ts';
import { BOUNDS, mapBounds, type Bound, type ProfileInput } from '../../runtime/profiles/profile.ts';
import { SizeLimits } from '../../runtime/profiles/size-limits.ts';
import { profileFields, type FieldText, type ProfileText } from './profile-fields.ts';

type Range = Readonly<Record<Bound, number>>;

const CUSTOMARY: Partial<Record<DimensionRole, Range>> = {
  batch: { min: 1, opt: 1, max: 8 },
  tokens: { min: 1, opt: 64, max: 128 },
  channels: { min: 3, opt: 3, max: 3 },
  side: { min: 224, opt: 640, max: 640 },
};

/** A name that is an expression depends on other dimensions, and one with a cache on how the model is driven. */
const DEPENDENT = /[-+*/()]|past|total|cache/i;

/** Only for the dimensions whose names say what they are, and for none when no such sizes run. */
export function suggestSizes(model: Model, inputs: readonly ProfileInput[]): ProfileText {
  const fields = profileFields(inputs).flatMap(({ key, label }) => {
    const range =
      key.startsWith('name:') && !DEPENDENT.test(label) && CUSTOMARY[roleOfName(label) ?? 'length'];
    return range ? { key, label, range } : [];
  });
  const limits = new SizeLimits(indexModel(model), { cautious: true });
  const fit = (scaleOf: (label: string, range: Range) => number) =>
    limits.fit(
      mapBounds(
        (bound) => new Map(fields.map(({ label, range }) => [label, range[bound] * scaleOf(label, range)])),
      ),
    );
  const plain = fit(() => 1);
  if (!plain) return {};
  // A "sequence" of 400 at the least is no text but a signal, and the customary range then counts its frames.
  const fitting =
    fit((label, { min, max }) =>
      plain.min.get(label)! > max ? Math.ceil(plain.min.get(label)! / min) : 1,
    ) ?? plain;
  return Object.fromEntries(
    fields.map(({ key, label }) => [key, mapBounds((bound) => `${fitting[bound].get(label)}`)]),
  );
}

/** A context of 1,024 tokens, which every decoder has. */
const CACHE: Range = { min: 1, opt: 128, max: 1023 };

/** One profile, or two for a decoder with a cache: one reads the prompt, and one adds a token at a time. */
export function suggestProfiles(model: Model, inputs: readonly ProfileInput[]): ProfileText[] {
  const suggested = suggestSizes(model, inputs);
  const fields = profileFields(inputs);
  const named = (pattern: RegExp) =>
    fields.find(
      ({ key, label }) => key.startsWith('name:') && pattern.test(label) && !operandsOf(label).length,
    );
  const past = named(/past|cache/i);
  const tokens = fields.find(({ key, label }) => suggested[key] && roleOfName(label) === 'tokens');
  if (!past || !tokens) return [suggested];
  // The mask covers the cache and the new tokens, whether it is called a total or `past + 1`.
  const totals = fields.filter(
    (field) => field !== past && (/total/i.test(field.label) || operandsOf(field.label).includes(past.label)),
  );
  const profileFor = (cache: Range, added: FieldText): ProfileText => {
    const total = mapBounds((bound) => `${cache[bound] + Number(added[bound])}`);
    return {
      ...suggested,
      ...Object.fromEntries(totals.map(({ key }) => [key, total])),
      [past.key]: mapBounds((bound) => `${cache[bound]}`),
      [tokens.key]: added,
    };
  };
  const profiles = [
    profileFor(
      mapBounds(() => 0),
      suggested[tokens.key]!,
    ),
    profileFor(
      CACHE,
      mapBounds(() => '1'),
    ),
  ];
  const limits = new SizeLimits(indexModel(model));
  const runs = (text: ProfileText) =>
    BOUNDS.every((bound) => {
      const sizes = fields.flatMap(({ key, label }) =>
        text[key] ? [[label, Number(text[key][bound])] as const] : [],
      );
      return !limits.conflictAt(new Map(sizes));
    });
  return profiles.every(runs) ? profiles : [suggested];
}
