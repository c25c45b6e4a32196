import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { AppError } from '../../base/errors.ts';
import { weightFiles } from './protect-model.ts';
import { readModel } from './read-model.ts';

/**
 * The user chose to replace the model at `path`, and so its weights. Another file at a companion's name is somebody
 * else's: after `mv fixed.onnx good.onnx`, good.onnx still reads fixed.onnx.data.
 */
export async function refuseStrangers(path: string, companions: readonly string[]): Promise<void> {
  const existing = companions.filter((companion) => existsSync(companion));
  if (existing.length === 0) return;
  const replaced = await readModel(path).catch(() => null);
  replaced?.opening.close();
  const own = replaced ? weightFiles(replaced.model) : [];
  const strangers = existing.filter((companion) => !own.includes(companion)).map((each) => basename(each));
  if (strangers.length === 0) return;
  const weights = strangers.find((name) => name.endsWith('.data'));
  const risk = weights ? ` Another model may keep its weights in ${weights}.` : '';
  throw new AppError(
    'would-replace-companion',
    `Saving ${basename(path)} would replace ${strangers.join(' and ')} in the same folder.${risk}`,
  );
}
