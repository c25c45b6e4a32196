/** Runs before each test file, so that no test reads or writes the settings of whoever runs it. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

const folder = mkdtempSync(join(tmpdir(), 'trtscope-settings-'));
process.env.TRTSCOPE_CONFIG_DIR = folder;
afterAll(() => rmSync(folder, { recursive: true, force: true }));
