import type { KeyboardEvent } from 'react';

const STEPS = {
  horizontal: { ArrowLeft: -1, ArrowRight: 1 },
  vertical: { ArrowUp: -1, ArrowDown: 1 },
} as const;

/** Arrow keys, Home and End among the elements under the handler's own. Returns the one that got the focus. */
export function moveFocus(
  event: KeyboardEvent<HTMLElement>,
  selector: string,
  direction: keyof typeof STEPS,
): HTMLElement | undefined {
  if (event.altKey || event.ctrlKey || event.metaKey) return undefined;
  const items = [...event.currentTarget.querySelectorAll<HTMLElement>(selector)];
  const current = items.findIndex((item) => item === document.activeElement);
  const steps: Readonly<Record<string, number>> = { ...STEPS[direction], Home: -current, End: -current - 1 };
  const step = steps[event.key];
  if (step === undefined) return undefined;
  event.preventDefault();
  const next = items.at((current + step) % items.length);
  next?.focus();
  return next;
}
