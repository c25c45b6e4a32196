import { basename } from 'node:path';
import { resolveTypedPath } from '../../base/files/typed-path.ts';
import { compareWithEngine, reproduceEngineCulprit } from '../../tasks/run/engine/compare-with-engine.ts';
import type { EngineTarget } from '../../tasks/run/engine/open-engine.ts';
import type { RunOptions } from '../../tasks/run/values/values-run.ts';
import type { AgainstEngine } from '../api/values.ts';
import { dataOf } from '../document/chosen-data.ts';
import type { Revision } from '../document/revision.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import { lastExports } from '../export/last-export.ts';
import { openName, type Comparison } from './compare.ts';

/** Only an engine that this window has just built may run code of its own. */
async function targetOf({ document, file }: Revision, against: AgainstEngine): Promise<EngineTarget> {
  const path = resolveTypedPath(against.path);
  if (against.exportedWith) {
    // The export may have converted the model.
    const source = lastExports.get(document)?.outcome.model;
    return {
      path,
      source,
      known: { options: against.exportedWith, origin: 'remembered' },
      allowHostCode: true,
    };
  }
  const { RememberedSettings } = await import('../../tasks/export/remembered-settings.ts');
  const kept = new RememberedSettings(document.workspace.warn).read(file.path);
  return kept?.enginePath === path
    ? { path, known: { options: kept.settings, origin: 'remembered' } }
    : { path };
}

export async function compareEngine(
  revision: Revision,
  against: AgainstEngine,
  options: RunOptions,
): Promise<Comparison> {
  const { model, document } = revision;
  const toolchains = toolchainOf(document.workspace);
  const target = await targetOf(revision, against);
  const given = await dataOf(revision, { onlyGiven: true });
  using worker = toolchains.createWorker();
  const found = await compareWithEngine(worker, model, target, given, options);
  const { toolchain } = worker;
  const { gpu, explanation } = found.comparison.engine;
  return {
    result: found.comparison,
    data: found.data,
    isOpenReference: true,
    names: { reference: openName(revision), other: basename(target.path), gpu },
    notes: explanation ? [explanation] : [],
    openIds: (ids) => ids,
    async reproduce(culprit, run) {
      using builder = toolchains.createWorker(toolchain);
      return await reproduceEngineCulprit(builder, model, found, culprit, run);
    },
  };
}
