import type { Feature } from './feature.ts';

type ListKey = {
  [Key in keyof Feature]-?: NonNullable<Feature[Key]> extends readonly unknown[] ? Key : never;
}[keyof Feature];

let installed: readonly Feature[] = [];

export function installFeatures(features: readonly Feature[]): void {
  installed = features;
  for (const feature of features) feature.start?.();
}

/** What all the features add to one place, in the order that they were installed. */
export function contributions<Key extends ListKey>(key: Key): NonNullable<Feature[Key]> {
  return installed.flatMap<unknown>((feature) => feature[key] ?? []) as unknown as NonNullable<Feature[Key]>;
}
