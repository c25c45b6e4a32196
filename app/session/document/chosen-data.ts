/** The one choice of data that a document's runs, proofs and builds use. It is kept for each model in `data.json`. */
import * as z from 'zod/mini';
import { StoredJson } from '../../base/files/stored-json.ts';
import { per } from '../../base/per-owner.ts';
import type { DataChoice } from '../../runtime/data/data-choice.ts';
import type { DataSet } from '../../runtime/data/data-set.ts';
import {
  CHANNEL_ORDERS,
  IMAGE_FILTERS,
  IMAGE_FITS,
  IMAGE_LAYOUTS,
  NORMALISATION_NAMES,
} from '../../runtime/data/images/image-settings.ts';
import { openData, type OpenOptions } from '../../runtime/data/open-data.ts';
import { sampleData } from '../samples/samples.ts';
import type { Document } from './document.ts';
import type { Revision } from './revision.ts';
import type { Workspace } from './workspace.ts';

const MOST_MODELS = 200;

const imageSchema = z.partial(
  z.object({
    height: z.int(),
    width: z.int(),
    fit: z.enum(IMAGE_FITS),
    shorterSide: z.int(),
    filter: z.enum(IMAGE_FILTERS),
    layout: z.enum(IMAGE_LAYOUTS),
    channels: z.enum(CHANNEL_ORDERS),
    normalisation: z.enum(NORMALISATION_NAMES),
    mean: z.array(z.number()),
    std: z.array(z.number()),
  }),
);
const choiceSchema = z.union([
  z.object({ path: z.string(), image: z.optional(imageSchema) }),
  z.object({ files: z.array(z.object({ name: z.string(), path: z.string() })) }),
]);
/** An entry is checked when it is used, so a damaged one costs no other model its data. */
const fileSchema = z.object({ models: z._default(z.array(z.looseObject({ path: z.string() })), []) });

const storedIn = per(
  ({ warn }: Workspace) =>
    new StoredJson(
      { file: 'data.json', schemaVersion: 1, parse: (stored) => fileSchema.parse(stored) },
      warn,
    ),
);

class ChosenData {
  choice: DataChoice | null = null;

  constructor(private readonly document: Document) {
    const entry = storedIn(document.workspace)
      .read()
      .models.find(({ path }) => path === document.path);
    this.choice = entry ? (choiceSchema.safeParse(entry.data).data ?? null) : sampleData(document.path);
    if (entry && !this.choice)
      document.workspace.warn(
        'The choice of data that was kept for this model is damaged. Choose the data again.',
      );
  }

  /** A choice that cannot be kept still holds until the model is closed. */
  async choose(choice: DataChoice | null): Promise<void> {
    const { workspace, path } = this.document;
    this.choice = choice;
    await storedIn(workspace)
      .update(({ models }) => {
        const others = models.filter((entry) => entry.path !== path);
        return { models: [...(choice ? [{ path, data: choice }] : []), ...others].slice(0, MOST_MODELS) };
      })
      .catch((error: Error) => workspace.warn(error.message));
  }
}

export const chosenData = per((document: Document) => new ChosenData(document));

/** Null when the user has chosen none. It is opened afresh, since the files may have changed. */
export async function dataOf(
  { document, model, file }: Revision,
  options: OpenOptions = {},
): Promise<DataSet | null> {
  const { choice } = chosenData(document);
  return choice && openData(model, choice, { ...options, original: file.model });
}
