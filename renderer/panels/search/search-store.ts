import { focusPanel } from '../../shell/focus.ts';
import { documentPart } from '../../stores/document.ts';
import type { Query } from './query.ts';

export const useSearch = documentPart<Query>({ text: '', isRegex: false });

export function searchFor(text: string): void {
  useSearch.setState({ text, isRegex: false });
  focusPanel('side', 'search');
}
