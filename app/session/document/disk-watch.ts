import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileStamp } from '../../model/onnx/file-stamp.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import { modelFiles } from '../../model/onnx/protect-model.ts';
import type { DiskChange } from '../api/session.ts';

/** Polled, because change events do not arrive from network and container mounts, where models often lie. */
const POLL_MS = 500;
/** Some exporters write a file for each tensor, and thousands are looked at less often. */
const MS_PER_FILE = 5;

const stampOf = (path: string) => stat(path, { bigint: true }).then(fileStamp, () => null);

/** Tells when a model's files go, arrive or change, and with null when they are as they were. A new date is no change. */
export async function watchDisk(
  file: ModelFile,
  signal: AbortSignal,
  tell: (change: DiskChange | null) => void,
): Promise<void> {
  const paths = [...new Set(modelFiles(file))];
  const opened = paths.map((path) => file.opening.find(path));
  // A weights file that is there and was not opened lies in a folder that may not be read.
  const first = await Promise.all(
    paths.map((path, nth) => (opened[nth] ? fileStamp(opened[nth].stats) : stampOf(path))),
  );
  const changeOf = async (nth: number, stamp: string | null): Promise<DiskChange['change'] | null> => {
    if (stamp === first[nth] || (stamp && (await opened[nth]?.isAt(paths[nth]!)))) return null;
    return stamp === null ? 'deleted' : first[nth] === null ? 'arrived' : 'modified';
  };
  let [previous, judged] = [first.join(), first.join()];
  while (!signal.aborted) {
    await setTimeout(Math.max(POLL_MS, paths.length * MS_PER_FILE), null, { ref: false });
    const stamps = await Promise.all(paths.map(stampOf));
    // An exporter takes a while to write: wait until the files have stood still for one round.
    const isSettled = stamps.join() === previous;
    previous = stamps.join();
    if (!isSettled || previous === judged) continue;
    judged = previous;
    let found: DiskChange | null = null;
    for (let nth = 0; nth < paths.length && !found; nth++) {
      const change = await changeOf(nth, stamps[nth]!).catch(() => 'modified' as const);
      found = change && { name: basename(paths[nth]!), isWeights: nth > 0, change };
    }
    if (!signal.aborted) tell(found);
  }
}
