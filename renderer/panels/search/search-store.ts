import { create } from 'zustand';
import { focusPanel } from '../../shell/focus.ts';
import type { Query } from './query.ts';

export const useSearch = create<Query>(() => ({ text: '', isRegex: false }));

export function searchFor(text: string): void {
  useSearch.setState({ text, isRegex: false });
  focusPanel('side', 'search');
}
