let collator: Intl.Collator | undefined;

/** Puts `layer.2` before `layer.10`. The collator is made on first use: loading its tables would delay the start. */
export function compareNaturally(a: string, b: string): number {
  return (collator ??= new Intl.Collator('en', { numeric: true })).compare(a, b);
}
