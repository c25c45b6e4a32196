import * as z from 'zod/mini';
import { StoredJson } from '../../base/files/stored-json.ts';

const Settings = z.object({
  theme: z._default(z.enum(['system', 'light', 'dark']), 'system'),
  screen: z._default(z.record(z.string(), z.union([z.number(), z.boolean(), z.string()])), {}),
  /** Newest first. */
  recentFiles: z._default(z.array(z.string()), []),
});

export type Settings = z.infer<typeof Settings>;

export function openSettings(warn: (message: string) => void): StoredJson<Settings> {
  return new StoredJson(
    { file: 'settings.json', schemaVersion: 1, parse: (stored) => Settings.parse(stored) },
    warn,
  );
}
