/** Which fixes the user accepts, for `fix` and for `build --fix`. */
import type { Command } from 'commander';
import type { FixWish } from '../../app/tasks/record/contract.ts';

interface FixFlags {
  readonly allowApproximate?: boolean;
  readonly allowInterfaceChange?: boolean;
  readonly allowUnproved?: boolean;
  readonly skip?: string;
}

export function addFixOptions(command: Command): Command {
  return command
    .option('--allow-approximate', 'also those that change the results a little')
    .option('--allow-interface-change', 'also those that add inputs or outputs')
    .option('--allow-unproved', 'also those that cannot be proved')
    .option('--skip <fixes>', 'leave these out, as quantised-to-float,open-batch');
}

export function readFixOptions(command: Command): FixWish {
  const {
    allowApproximate,
    allowInterfaceChange,
    allowUnproved = false,
    skip = '',
  } = command.opts<FixFlags>();
  return {
    consent: [
      ...(allowApproximate ? ['approximate' as const] : []),
      ...(allowInterfaceChange ? ['changes-interface' as const] : []),
    ],
    allowUnproved,
    skip: skip
      .split(',')
      .map((id) => id.trim())
      .filter(Boolean),
  };
}
