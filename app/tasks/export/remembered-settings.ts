/** What each model was last exported with, in `export-settings.json`. */
import * as z from 'zod/mini';
import { StoredJson } from '../../base/files/stored-json.ts';
import { settingsSchema } from '../../runtime/tensorrt/engine/settings-schema.ts';
import { TARGETS } from '../quantize/result/contract.ts';
import type { Remembered } from './contract.ts';

const MOST_MODELS = 200;

/** Entries are checked one by one when they are used, so a damaged one costs no other model its settings. */
const fileSchema = z.object({ models: z._default(z.array(z.looseObject({ path: z.string() })), []) });
export const precisionSchema = z._default(
  z.nullable(
    z.object({ target: z.enum(['auto', ...TARGETS]), maxError: z.optional(z.number().check(z.gt(0))) }),
  ),
  null,
);
const entrySchema = z.object({
  path: z.string(),
  enginePath: z.string(),
  settings: settingsSchema,
  precision: precisionSchema,
});

export class RememberedSettings {
  private readonly file;

  constructor(private readonly warn: (message: string) => void) {
    const parse = (stored: unknown) => fileSchema.parse(stored);
    this.file = new StoredJson({ file: 'export-settings.json', schemaVersion: 1, parse }, warn);
  }

  /** The entry of the first of these models that has one. */
  read(...modelPaths: string[]): (Remembered & { readonly path: string }) | null {
    const { models } = this.file.read();
    const [entry] = modelPaths.flatMap((wanted) => models.filter(({ path }) => path === wanted));
    if (!entry) return null;
    const { data } = entrySchema.safeParse(entry);
    if (!data)
      this.warn('The export settings that were kept for this model are damaged, so defaults are used.');
    return data ?? null;
  }

  /** Settings that cannot be kept do not hold up the export. */
  async write(modelPath: string, remembered: Remembered): Promise<void> {
    const change = ({ models }: z.infer<typeof fileSchema>) => {
      const others = models.filter(({ path }) => path !== modelPath);
      return { models: [{ path: modelPath, ...remembered }, ...others].slice(0, MOST_MODELS) };
    };
    await this.file.update(change).catch((error: Error) => this.warn(error.message));
  }
}
