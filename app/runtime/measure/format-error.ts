/** `0.12%`, `140%`, `infinite`. The largest double stands for infinity in JSON. */
export function formatError(error: number): string {
  if (error >= Number.MAX_VALUE) return 'infinite';
  const percent = 100 * error;
  if (percent >= 1e9) return 'over 1e+9%';
  if (percent > 0 && percent < 1e-6) return 'under 0.000001%';
  return `${Number(percent.toPrecision(3))}%`;
}
