import { create } from 'zustand';
import { toFailure } from '../../app/base/errors.ts';
import { isSuperseded } from '../host/client.ts';

export interface Toast {
  readonly id: number;
  readonly tone: 'info' | 'success' | 'warning' | 'error';
  readonly message: string;
  readonly action?: { readonly label: string; run(): void };
}

export const useToasts = create<{ toasts: readonly Toast[] }>(() => ({ toasts: [] }));

const MOST_TOASTS = 4;
const SHOWN_MS = 6000;
let lastId = 0;

/** Warnings and errors stay until they are dismissed. */
export function toast(tone: Toast['tone'], message: string, action?: Toast['action']): void {
  const id = ++lastId;
  useToasts.setState(({ toasts }) => ({
    toasts: [...toasts.filter((shown) => shown.message !== message), { id, tone, message, action }].slice(
      -MOST_TOASTS,
    ),
  }));
  if (tone === 'info' || tone === 'success') setTimeout(() => dismissToast(id), SHOWN_MS);
}

export function dismissToast(id: number): void {
  useToasts.setState(({ toasts }) => ({ toasts: toasts.filter((shown) => shown.id !== id) }));
}

/** For `.catch(showError)`. */
export function showError(error: unknown): void {
  if (!isSuperseded(error)) toast('error', toFailure(error).message);
}
