import { useEffect, useState } from 'react';
import type { ImageForm } from '../../../app/runtime/data/data-summary.ts';
import {
  type ImageChoices,
  type ImageSettings,
  type NormalisationName,
  parseChannelNumbers,
  parseImageSize,
} from '../../../app/runtime/data/images/image-settings.ts';
import { parseWholeNumber } from '../../../app/runtime/profiles/shape-flags.ts';
import { Field, Select, TextInput } from '../../components/fields.tsx';
import styles from './data.module.css';

const LABELS = {
  fit: { crop: 'Resize and crop', stretch: 'Stretch', pad: 'Resize and pad', none: 'Keep the size' },
  filter: { bilinear: 'Bilinear', bicubic: 'Bicubic' },
  layout: { nchw: 'NCHW', nhwc: 'NHWC' },
  channels: { rgb: 'RGB', bgr: 'BGR' },
  normalisation: {
    imagenet: 'ImageNet',
    clip: 'CLIP',
    '0-1': '0 to 1',
    signed: '−1 to 1',
    '0-255': '0 to 255',
  },
} as const satisfies { [Key in keyof ImageChoices]: Record<NonNullable<ImageChoices[Key]> & string, string> };

/** The typed fields. An empty one takes the default, which it shows as its placeholder. */
const TYPED = {
  size: { parse: parseImageSize, example: '224 or 480x640' },
  shorterSide: { parse: parseWholeNumber, example: '256' },
  mean: { parse: parseChannelNumbers, example: '0.5, 0.5, 0.5' },
  std: { parse: parseChannelNumbers, example: '0.5, 0.5, 0.5' },
};
type Texts = Record<keyof typeof TYPED, string>;

function textsOf({ height, width, shorterSide, mean, std }: Partial<ImageSettings>): Texts {
  return {
    size: height ? `${height}x${width}` : '',
    shorterSide: `${shorterSide ?? ''}`,
    mean: mean?.join(', ') ?? '',
    std: std?.join(', ') ?? '',
  };
}

interface Props {
  readonly form: ImageForm;
  readonly choices: ImageChoices;
  readonly onChange: (choices: ImageChoices) => void;
  readonly onMistyped: (isMistyped: boolean) => void;
}

export function ImageFields({ form, choices, onChange, onMistyped }: Props) {
  const [texts, setTexts] = useState(() => textsOf(choices));
  const shown: Omit<ImageSettings, 'range'> & { normalisation: NormalisationName } = {
    ...form.settings,
    normalisation: form.normalisation,
  };
  const isWrong = (key: keyof Texts) => texts[key].trim() !== '' && TYPED[key].parse(texts[key]) === null;
  const isMistyped = (Object.keys(TYPED) as (keyof Texts)[]).some(isWrong);
  useEffect(() => onMistyped(isMistyped), [isMistyped, onMistyped]);

  function update(next: Texts, change: ImageChoices = {}): void {
    setTexts(next);
    const { height, width } = parseImageSize(next.size) ?? {};
    const [mean, std] = [next.mean, next.std].map((text) => parseChannelNumbers(text) ?? undefined);
    const shorterSide = parseWholeNumber(next.shorterSide) ?? undefined;
    onChange({ ...choices, ...change, height, width, shorterSide, mean, std });
  }

  const fit = choices.fit ?? shown.fit;
  const typed = (key: keyof Texts, label: string, disabled = false) => (
    <Field label={label} error={isWrong(key) ? `Write it as ${TYPED[key].example}.` : null}>
      <TextInput
        value={texts[key]}
        placeholder={textsOf(shown)[key]}
        disabled={disabled && !texts[key]}
        onChange={(text) => update({ ...texts, [key]: text })}
      />
    </Field>
  );
  const listed = (key: keyof typeof LABELS, label: string, disabled = false) => (
    <Field label={label}>
      <Select
        value={choices[key] ?? shown[key]}
        options={Object.entries(LABELS[key]).map(([value, text]) => ({ value, label: text }))}
        disabled={disabled && !choices[key]}
        // Another normalisation brings its own mean and std.
        onChange={(value) =>
          update(key === 'normalisation' ? { ...texts, mean: '', std: '' } : texts, { [key]: value })
        }
      />
    </Field>
  );
  return (
    <div role="group" aria-label="Image settings" className={styles.settings}>
      <div className={styles.geometry}>
        {typed('size', 'Height x width', form.fixedSize || fit === 'none')}
        {listed('fit', 'Fit')}
        {typed('shorterSide', 'Shorter side first', fit !== 'crop')}
        {listed('filter', 'Filter', fit === 'none')}
        {listed('layout', 'Layout', form.layouts.length < 2)}
      </div>
      <div className={styles.colours}>
        {listed('channels', 'Channels', form.channelCount === 1)}
        {listed('normalisation', 'Normalisation')}
        {typed('mean', 'Mean')}
        {typed('std', 'Std')}
      </div>
    </div>
  );
}
