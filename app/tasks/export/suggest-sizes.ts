/** Sizes to start the export form from: customary ones, moved to where the model runs. */
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import { roleOfName, type DimensionRole } from '../../runtime/profiles/dimension-role.ts';
import { mapBounds, type Bound, type ProfileInput } from '../../runtime/profiles/profile.ts';
import { SizeLimits } from '../../runtime/profiles/size-limits.ts';
import { profileFields, type ProfileText } from './profile-fields.ts';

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
