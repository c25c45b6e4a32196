export interface Measured {
  /** Of the command that made the engine, or that declined to. */
  readonly code: number | null;
  readonly error?: number;
  readonly milliseconds?: number;
}

/** Two timings of one engine differ by up to this much. */
const SAME_SPEED = 1.03;

/** `beside` gives the same model's other engines. Null for a row that has no goal of its own. */
export function goalOf(
  name: string,
  variant: string,
  { code, error = Infinity, milliseconds = Infinity }: Measured,
  beside: (variant: string) => Measured | undefined,
): [goal: string, met: boolean] | null {
  const keepsUpWith = (other: string, slack: number) =>
    milliseconds <= (beside(other)?.milliseconds ?? 0) * slack;
  if (variant.startsWith('modelopt')) return null;
  if (variant.startsWith('fp16')) {
    return beside('modelopt-fp16')
      ? [
          'Under 1%, at most 3% slower than ModelOpt',
          error < 0.01 && keepsUpWith('modelopt-fp16', SAME_SPEED),
        ]
      : ['Under 1%', error < 0.01];
  }
  if (variant === 'auto')
    return ['Under 5%, no slower than FP16', error < 0.05 && keepsUpWith('fp16', SAME_SPEED)];
  if (name === 'resnet50' && variant.endsWith('int8'))
    return ['Under 5%, no slower than ModelOpt', error < 0.05 && keepsUpWith('modelopt-int8', 1)];
  return ['Under 5%, or exit 4', code === 4 || error < 0.05];
}
