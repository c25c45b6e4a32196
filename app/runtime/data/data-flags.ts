import type { DataChoice } from './data-choice.ts';

/** The flags that make this choice on the command line. One argument each, not yet quoted for a shell. */
export function dataFlags(choice: DataChoice): string[] {
  if ('files' in choice)
    return [`--loadInputs=${choice.files.map(({ name, path }) => `'${name}':${path}`).join(',')}`];
  const { height, width, fit, shorterSide, filter, layout, channels, normalisation, mean, std } =
    choice.image ?? {};
  const size = height ?? width;
  const image = {
    size: size && `${size}x${width ?? size}`,
    fit,
    resize: shorterSide,
    filter,
    layout,
    channels,
    norm: normalisation,
    mean,
    std,
  };
  const given = Object.entries(image).filter(([, value]) => value !== undefined);
  return [`--data=${choice.path}`, ...given.map(([flag, value]) => `--image-${flag}=${value}`)];
}
