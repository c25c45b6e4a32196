import type { Command } from 'commander';

export function addBuildCommand(_program: Command): void {}
