import { AppError } from '../../base/errors.ts';
import { constantOf } from '../../model/onnx/constants.ts';
import type { Handlers } from '../api/api.ts';
import type { ViewCalls } from '../api/view.ts';
import type { Workspace } from '../document/workspace.ts';
import { modelSummary } from '../view/model-graph.ts';
import { nodeDetails } from '../view/node-details.ts';
import { weightsView } from '../view/weights.ts';

export function viewService(workspace: Workspace): Handlers<ViewCalls> {
  return {
    'view.drawFirst': () => void (workspace.drawsFirst = true),

    'view.drawn': ({ revision }) => workspace.require(revision).firstDrawing.finish(),

    'view.summary': ({ revision }) => modelSummary(workspace.require(revision).index),

    'view.node': ({ revision, node }) => {
      const { index } = workspace.require(revision);
      const entry = index.nodes[node];
      if (!entry) throw new AppError('no-such-node', `The model has no node ${node}.`);
      return nodeDetails(index, entry);
    },

    'view.weights': ({ revision, tensor }, { signal }) => {
      const { index } = workspace.require(revision);
      const stored = constantOf(index, tensor) ?? index.tensors[tensor]?.sparseInitializer?.values;
      if (!stored) throw new AppError('no-values', 'The model stores no values for this tensor.');
      return weightsView(stored, signal);
    },
  };
}
