/** The part that an open dimension plays, which decides the sizes that it is tried at. */
export type DimensionRole = 'batch' | 'tokens' | 'length' | 'channels' | 'side';

const NAMES: readonly (readonly [RegExp, DimensionRole])[] = [
  [/batch|^(n|b|bs)$/i, 'batch'],
  [/seq|token/i, 'tokens'],
  [/len|time|past|frame|sample/i, 'length'],
  [/channel/i, 'channels'],
  [/height|width|^[hw]$/i, 'side'],
];

export function roleOfName(name: string): DimensionRole | undefined {
  return NAMES.find(([pattern]) => pattern.test(name))?.[1];
}

/** The axis decides where the name does not. A letter or two, such as N, can stand for anything. */
export function roleOf(name: string, axis: number, rank: number): DimensionRole {
  const byAxis = axis === 0 ? 'batch' : rank < 4 ? 'length' : axis === 1 ? 'channels' : 'side';
  return (name.length > 2 && roleOfName(name)) || byAxis;
}
