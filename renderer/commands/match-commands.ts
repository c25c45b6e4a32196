import type { Command } from './command.ts';

type Listed = Pick<Command, 'title' | 'menu' | 'keywords'>;

/** Every typed word must occur. Titles that start with the text come first, then those that hold it. */
export function matchCommands<Item extends Listed>(commands: readonly Item[], typed: string): Item[] {
  const text = typed.trim().toLowerCase();
  const words = text.split(/\s+/);
  const holdsWords = (haystack: string) => words.every((word) => haystack.toLowerCase().includes(word));
  const rank = ({ title }: Item) => (title.toLowerCase().startsWith(text) ? 0 : holdsWords(title) ? 1 : 2);
  return commands
    .filter(({ title, menu, keywords = '' }) => holdsWords(`${title} ${menu} ${keywords}`))
    .sort((a, b) => rank(a) - rank(b));
}
