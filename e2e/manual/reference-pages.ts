/** The pages of the manual that list the flags and the fixes, made from the code. */
import type { Command, Option } from 'commander';
import { ACCEPTED, OTHER_POOL, REFUSED, RENAMED } from '../../app/tasks/export/trtexec-flags.ts';
import { FIXES } from '../../app/tasks/fix/catalogue.ts';
import type { FixLabel } from '../../app/tasks/fix/definition/fix-info.ts';
import { createProgram } from '../../main/cli/program.ts';

const marker = (source: string) =>
  `<!-- This page is generated from ${source}. Renew it with: npx vitest run e2e/manual/reference --update -->`;

const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
const escaped = (text: string) => text.replace(/[*|<]/g, '\\$&');
const page = (parts: readonly string[]) => `${parts.join('\n\n')}\n`;

function table(heads: readonly string[], rows: readonly (readonly string[])[]): string {
  return [heads, heads.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

const withSubcommands = (command: Command): Command[] => [
  command,
  ...command.commands.flatMap(withSubcommands),
];
const fullName = ({ parent }: Command, name: string): string =>
  parent ? `${fullName(parent, parent.name())} ${name}` : name;

/** One table for each heading of the command's help. */
function flagTables(command: Command): Map<string, string> {
  const help = command.createHelp();
  const options = help.visibleOptions(command).filter(({ long }) => long !== '--help');
  const headingOf = (option: Option) => option.helpGroupHeading ?? 'Options:';
  const row = (option: Option) => [
    `\`${option.flags}\``,
    escaped(capitalised(help.optionDescription(option))),
  ];
  return new Map(
    options.map(headingOf).map((heading) => {
      const members = options.filter((option) => headingOf(option) === heading);
      return [heading, table(['Flag', 'Meaning'], members.map(row))];
    }),
  );
}

export function commandsPage(): string {
  // A group of flags that several commands share is listed only under the first.
  const firstWith = new Map<string, string>();
  const sections = withSubcommands(createProgram()).flatMap((command) => {
    const name = fullName(command, command.name());
    const groups = [...flagTables(command)].map(([heading, flags]) => {
      const first = firstWith.get(heading + flags);
      if (first && heading !== 'Options:')
        return `**${heading}** as for [\`${first}\`](#${first.replaceAll(' ', '-')}).`;
      firstWith.set(heading + flags, name);
      return `**${heading}**\n\n${flags}`;
    });
    const usage = command.usage().replace(/\n +/g, '\n');
    const description = capitalised(command.description()).replace(/\.?$/, '.');
    return [`## ${name}`, description, `\`\`\`text\n${name} ${usage}\n\`\`\``, ...groups];
  });
  return page([
    marker('main/cli'),
    '# Commands and flags',
    '[The command line](command-line.md) has the exit codes. Add `--help` to a command for examples.',
    ...sections,
    ...trtexecSection(),
  ]);
}

function trtexecSection(): string[] {
  const named = ({ flags, values }: { flags: string; values?: readonly string[] }) =>
    flags
      .split(' ')
      .map((flag) => `\`--${flag}${values ? `=${values.join()}` : ''}\``)
      .join(', ');
  return [
    "## trtexec's other flags",
    '`trtscope build` and **Paste a trtexec line** take the flags of trtexec and tensorrt_rtx. `--onnx=FILE` names the model. These have another name here:',
    table(
      ['Flag', 'Taken as'],
      RENAMED.map((rule) => [named(rule), `\`${rule.becomes}\` ${rule.note ?? ''}`.trim()]),
    ),
    'These are accepted, and have no effect on the engine:',
    table(
      ['Flags', 'Why'],
      ACCEPTED.map((rule) => [named(rule), rule.note]),
    ),
    'These are refused with exit code 2. The window leaves them out, and says so:',
    table(
      ['Flags', 'What to do'],
      [...REFUSED, { ...OTHER_POOL, values: ['POOL:SIZE'] }].map((rule) => [
        named(rule),
        `${rule.reason} ${rule.advice}${rule.instead ? ` Use \`${rule.instead}\`.` : ''}`,
      ]),
    ),
  ];
}

const LABELS: Record<FixLabel, string> = {
  exact: 'Exact',
  approximate: 'Approximate',
  'changes-interface': 'Changes inputs or outputs',
};

export function fixListPage(): string {
  const rows = FIXES.map(({ id, label, title, description }) => [
    `\`${id}\``,
    LABELS[label],
    `**${title}.** ${escaped(description)}`,
  ]);
  return page([
    marker('app/tasks/fix/catalogue.ts'),
    '# List of fixes',
    'The fixes are tried in this order. `--skip` takes their ids. [Fixes](fixes.md) explains the labels, the proof and the limits.',
    table(['Id', 'Label', 'What it does'], rows),
  ]);
}
