import { create } from 'zustand';
import type { Preferences } from '../../app/session/api/session.ts';
import { call } from '../host/client.ts';
import { showError } from './toasts.ts';

type Value = Preferences['screen'][string];
type Widened<T> = T extends boolean ? boolean : T extends number ? number : string;

export const usePreferences = create<Preferences>(() => ({ theme: 'system', screen: {} }));

function save(change: Partial<Preferences>): void {
  usePreferences.setState(change);
  call('session.setPreferences', change).catch(showError);
}

export function setTheme(theme: Preferences['theme']): void {
  save({ theme });
}

/** Remembered between runs. Name it after its subject: `graph.hideShapeArithmetic`. */
export function setPreference(name: string, value: Value): void {
  const { screen } = usePreferences.getState();
  if (screen[name] !== value) save({ screen: { ...screen, [name]: value } });
}

function pick<T extends Value>({ screen }: Preferences, name: string, fallback: T): Widened<T> {
  return (typeof screen[name] === typeof fallback ? screen[name] : fallback) as Widened<T>;
}

export function getPreference<T extends Value>(name: string, fallback: T): Widened<T> {
  return pick(usePreferences.getState(), name, fallback);
}

export function usePreference<T extends Value>(name: string, fallback: T): Widened<T> {
  return usePreferences((preferences) => pick(preferences, name, fallback));
}
