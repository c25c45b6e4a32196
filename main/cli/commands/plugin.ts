import type { Command } from 'commander';

export function addPluginCommand(_program: Command): void {}
