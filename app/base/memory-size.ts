const UNITS = ['B', 'K', 'M', 'G', 'T'];

/** `4G`, `512 MiB`, `1.5gb`. Units are binary, and a bare number is MiB, as in trtexec. */
export function parseMemorySize(text: string): number | null {
  const match = /^(\d+(?:\.\d+)?)\s*(?:(B)|([KMGT])(?:I?B)?)?$/.exec(text.trim().toUpperCase());
  if (!match) return null;
  const bytes = Math.round(Number(match[1]) * 1024 ** UNITS.indexOf(match[2] ?? match[3] ?? 'M'));
  return Number.isSafeInteger(bytes) ? bytes : null;
}

/** Exact, with one letter for the unit: trtexec reads only the last letter, and has none above G. */
export function formatMemorySize(bytes: number): string {
  const power = [3, 2, 1].find((each) => bytes > 0 && bytes % 1024 ** each === 0) ?? 0;
  return `${bytes / 1024 ** power}${UNITS[power]}`;
}
