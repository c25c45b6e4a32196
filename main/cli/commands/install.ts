import type { Command } from 'commander';

export function addInstallCommand(_program: Command): void {}
