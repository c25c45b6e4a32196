#!/usr/bin/env node
import { existsSync } from 'node:fs';

const bundled = new URL('../dist/cli.js', import.meta.url);

if (existsSync(bundled)) {
  await import(bundled.href);
} else {
  const { buildFromSource } = await import('../scripts/package/from-source.js');
  await import(await buildFromSource());
}
