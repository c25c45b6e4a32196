import { join } from 'node:path';
import type { Handlers } from '../api.ts';
import { AppError } from '../errors.ts';
import { resolveTypedPath } from '../files/typed-path.ts';
import { writeWhole } from '../files/write-whole.ts';
import type { NodeId } from '../onnx/model-index.ts';
import { refuseToReplaceModel } from '../onnx/protect-model.ts';
import type { Workspace } from '../session/workspace.ts';
import { shapesOf } from '../shapes/workspace-shapes.ts';
import { toolchainOf } from '../tensorrt/toolchain-state.ts';
import { requireInstallation } from '../tensorrt/toolchain.ts';
import { compileRoiPlugins, findNvcc } from './compile-roi.ts';
import type { CustomOpsCalls, CustomOpsState } from './contract.ts';
import type { Declaration } from './declaration.ts';
import {
  DECLARATIONS_VERSION,
  formatDeclarations,
  readDeclarations,
  validateDeclarations,
} from './declarations-file.ts';
import { customOutputsOf } from './declared-shapes.ts';
import { asFirstCalled, operatorFacts, previewOutputs } from './describe-operator.ts';
import { generatePlugin } from './generate-plugin.ts';
import { resolveLibrary } from './library-path.ts';
import { loadPlugins } from './load-plugins.ts';
import { pluginProjectName } from './plugin-project-name.ts';
import { customOpsOf } from './workspace-custom-ops.ts';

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
    async 'customOps.declare'({ declarations }) {
      await customOps.declare(validated(declarations));
      return null;
    },
    async 'customOps.forget'(operator) {
      await customOps.forget(operator);
      return null;
    },
    'customOps.readFile': ({ path }) => readDeclarations(resolveTypedPath(path)),
    async 'customOps.saveFile'({ path }) {
      const target = resolveTypedPath(path);
      if (workspace.document) await refuseToReplaceModel(target, workspace.document.file);
      await writeWhole(target, formatDeclarations(customOps.users));
      return null;
    },
    'customOps.plugins': () => loadPlugins(toolchain.worker()),
    async 'customOps.addLibrary'({ path }, { signal }) {
      await addLibrary(await resolveLibrary(resolveTypedPath(path)), signal);
      return null;
    },
    'customOps.removeLibrary'({ path }) {
      customOps.setLibraries(customOps.current.libraries.filter((library) => library !== path));
      return null;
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
        index: workspace.document?.index ?? null,
        installation: toolchain.get().installation,
      };
      return generatePlugin(project, join(resolveTypedPath(parent), pluginProjectName(declaration.op)));
    },
  };
}
