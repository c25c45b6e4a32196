import { join } from 'node:path';
import { AppError } from '../../base/errors.ts';
import { resolveTypedPath } from '../../base/files/typed-path.ts';
import { writeWhole } from '../../base/files/write-whole.ts';
import type { Declaration } from '../../model/declarations/declaration.ts';
import {
  DECLARATIONS_VERSION,
  formatDeclarations,
  readDeclarations,
  validateDeclarations,
} from '../../model/declarations/declarations-file.ts';
import { customOutputsOf } from '../../model/declarations/declared-shapes.ts';
import type { NodeId } from '../../model/onnx/model-index.ts';
import { refuseToReplaceModel } from '../../model/onnx/protect-model.ts';
import { requireInstallation } from '../../runtime/tensorrt/library/toolchain.ts';
import { loadPlugins } from '../../runtime/tensorrt/load-plugins.ts';
import { resolveLibrary } from '../../runtime/tensorrt/plugins/library-path.ts';
import { compileRoiPlugins, findNvcc } from '../../tasks/plugins/compile-roi.ts';
import type { CustomOpsState } from '../../tasks/plugins/contract.ts';
import { asFirstCalled, operatorFacts, previewOutputs } from '../../tasks/plugins/describe-operator.ts';
import { generatePlugin } from '../../tasks/plugins/generate-plugin.ts';
import { pluginProjectName } from '../../tasks/plugins/plugin-project-name.ts';
import type { Handlers } from '../api/api.ts';
import type { CustomOpsCalls } from '../api/plugins.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import { customOpsOf } from '../document/workspace-custom-ops.ts';
import { shapesOf } from '../document/workspace-shapes.ts';
import type { Workspace } from '../document/workspace.ts';

function validated(ops: readonly Declaration[]): Declaration[] {
  return validateDeclarations({ schemaVersion: DECLARATIONS_VERSION, ops }, 'The form');
}

export function customOpsService(workspace: Workspace): Handlers<CustomOpsCalls> {
  const customOps = customOpsOf(workspace);
  const toolchain = toolchainOf(workspace);
  const shapes = shapesOf(workspace);
  const state = (): CustomOpsState => ({
    own: customOps.own,
    launched: customOps.launched,
    libraries: customOps.current.libraries,
  });

  let applied = customOps.current.declarations;
  shapes.setCustomOutputs(customOutputsOf(applied));
  // Ahead of the other listeners: a check that the change starts must already see the new shapes.
  customOps.prependListener('change', ({ declarations }) => {
    if (declarations !== applied) shapes.setCustomOutputs(customOutputsOf((applied = declarations)));
    workspace.send('customOps.changed', state());
  });

  function nodeOf(revision: number, node: NodeId) {
    const document = workspace.require(revision);
    const entry = document.index.nodes[node];
    if (!entry) throw new AppError('no-such-node', `The model has no node ${node}.`);
    return { document, entry: asFirstCalled(document.index, entry) };
  }

  async function addLibrary(path: string, signal: AbortSignal): Promise<void> {
    const withIt = () => [...new Set([...customOps.current.libraries, path])];
    using trial = toolchain.createWorker({
      ...toolchain.get(),
      customOps: { ...customOps.current, libraries: withIt() },
    });
    await loadPlugins(trial, signal);
    customOps.setLibraries(withIt());
  }

  return {
    'customOps.state': state,
    'customOps.operator': ({ revision, node }) => operatorFacts(nodeOf(revision, node).entry.node),
    'customOps.preview'({ revision, node, declaration }) {
      const { document, entry } = nodeOf(revision, node);
      return previewOutputs(validated([declaration])[0]!, entry, shapes.of(document));
    },
    'customOps.declare': ({ declarations }) => customOps.declare(validated(declarations)),
    'customOps.forget': (operator) => customOps.forget(operator),
    'customOps.readFile': ({ path }) => readDeclarations(resolveTypedPath(path)),
    async 'customOps.saveFile'({ path }) {
      const target = resolveTypedPath(path);
      if (workspace.current) await refuseToReplaceModel(target, workspace.current.file);
      await writeWhole(target, formatDeclarations(customOps.users));
    },
    'customOps.plugins': () => loadPlugins(toolchain.worker()),
    async 'customOps.addLibrary'({ path }, { signal }) {
      await addLibrary(await resolveLibrary(resolveTypedPath(path)), signal);
    },
    'customOps.removeLibrary'({ path }) {
      customOps.setLibraries(customOps.current.libraries.filter((library) => library !== path));
    },
    'customOps.nvcc': () => ({ path: findNvcc() }),
    async 'customOps.addRoiPlugins'(_, { signal }) {
      const library = await compileRoiPlugins(requireInstallation(toolchain.get()), signal);
      await addLibrary(library, signal);
      return library;
    },
    'customOps.generate'({ declaration, parent }) {
      const project = {
        declaration: validated([declaration])[0]!,
        index: workspace.current?.index ?? null,
        installation: toolchain.get().installation,
      };
      return generatePlugin(project, join(resolveTypedPath(parent), pluginProjectName(declaration.op)));
    },
  };
}
