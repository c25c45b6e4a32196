/** What the user has typed for each open dimension. The values that can be read are pinned. */
import type { OpenDimension } from '../../../app/model/shapes/types/contract.ts';
import { documentPart } from '../../stores/document.ts';
import { pinDimensions, usePinned } from '../../stores/shapes.ts';

/** TensorRT's limit on one dimension. */
const LARGEST = 2 ** 31 - 1;
/** Each change is inferred afresh, which on a large model is not worth doing for every digit. */
const TYPING_PAUSE_MS = 150;

type Typed = ReadonlyMap<string, { readonly text: string; readonly kind: OpenDimension['kind'] }>;

export const useTypedSizes = documentPart<{ typed: Typed }>({ typed: new Map() });

export function readSize(text: string, kind: OpenDimension['kind']): { value?: number; error?: string } {
  const digits = text.trim();
  if (digits === '') return {};
  if (!(kind === 'value' ? /^-?\d+$/ : /^\d+$/).test(digits)) {
    return { error: kind === 'value' ? 'Type a whole number.' : 'Type a whole number, 0 or more.' };
  }
  const value = Number(digits);
  return Math.abs(value) > LARGEST ? { error: `At most ${LARGEST}.` } : { value };
}

export function typeSize({ name, kind }: OpenDimension, text: string): void {
  const typed = new Map(useTypedSizes.getState().typed).set(name, { text, kind });
  useTypedSizes.setState({ typed });
  const values = [...typed].flatMap(([symbol, entry]) => {
    const { value } = readSize(entry.text, entry.kind);
    return value === undefined ? [] : [[symbol, value] as const];
  });
  setTimeout(() => useTypedSizes.getState().typed === typed && pinDimensions(values), TYPING_PAUSE_MS);
}

export function clearSizes(): void {
  useTypedSizes.setState({ typed: new Map() });
  if (usePinned.getState().pinned.length > 0) pinDimensions([]);
}
