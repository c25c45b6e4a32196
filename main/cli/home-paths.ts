import type { Command } from 'commander';
import { resolveTypedPath } from '../../app/base/files/typed-path.ts';

function pathFlags({ options, commands }: Command): string[] {
  const own = options.filter(({ flags }) => /<(file|dir|folder|library)>/i.test(flags));
  return [...own.map(({ long }) => long!), ...commands.flatMap(pathFlags)];
}

/** trtexec's flags are written with an equals sign, and no shell expands a `~` that follows one. */
export function expandHomePaths(program: Command, words: readonly string[]): string[] {
  return words.map((word) => {
    const [, flag = '', path] = /^(--[\w-]+)=(~(?:[\\/].*)?)$/s.exec(word) ?? [];
    return path && pathFlags(program).includes(flag) ? `${flag}=${resolveTypedPath(path)}` : word;
  });
}
