import type { Command } from 'commander';

export function addCutCommand(_program: Command): void {}
