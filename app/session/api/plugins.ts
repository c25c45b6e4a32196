import type { Declaration, Operator } from '../../model/declarations/declaration.ts';
import type { NodeId } from '../../model/onnx/model-index.ts';
import type { Plugins } from '../../runtime/tensorrt/plugins/plugins.ts';
import type { CustomOpsState, OperatorFacts, OutputPreview } from '../../tasks/plugins/contract.ts';

export interface CustomOpsCalls {
  'customOps.state'(params: Record<string, never>): CustomOpsState;
  'customOps.operator'(params: { revision: number; node: NodeId }): OperatorFacts;
  'customOps.preview'(params: { revision: number; node: NodeId; declaration: Declaration }): OutputPreview[];
  /** Stores each, in place of an earlier one of the same operator. */
  'customOps.declare'(params: { declarations: readonly Declaration[] }): void;
  'customOps.forget'(params: Operator): void;
  /** What a file holds. Nothing is stored until `customOps.declare`. */
  'customOps.readFile'(params: { path: string }): Declaration[];
  /** Writes the user's declarations as a file for `--ops`. */
  'customOps.saveFile'(params: { path: string }): void;
  /** Asks the window's TensorRT. */
  'customOps.plugins'(params: Record<string, never>): Plugins;
  /** Tried in a worker of its own first, and not added if it crashes there. */
  'customOps.addLibrary'(params: { path: string }): void;
  'customOps.removeLibrary'(params: { path: string }): void;
  'customOps.nvcc'(params: Record<string, never>): { path: string | null };
  /** Compiles the shipped RoI plugins if need be, adds their library, and returns its path. */
  'customOps.addRoiPlugins'(params: Record<string, never>): string;
  /** Writes a plugin project into a new folder inside `parent`, and returns that folder. */
  'customOps.generate'(params: { declaration: Declaration; parent: string }): string;
}

export interface CustomOpsEvents {
  'customOps.changed': CustomOpsState;
}
