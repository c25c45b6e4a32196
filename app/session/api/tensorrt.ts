import type { Installation } from '../../runtime/tensorrt/installations/installation.ts';
import type { LogLine, Verbosity } from '../../runtime/tensorrt/library/log.ts';
import type { ParserFlags } from '../../runtime/tensorrt/library/parser-flags.ts';
import type { CompareCalls } from './compare.ts';

/** A verbose parse writes about ten lines a node. The oldest go first. */
export const MOST_LOG_LINES = 200_000;

/** What the window's verdicts come from. */
export interface ToolchainView {
  /** Null when there is no TensorRT. */
  readonly installation: Installation | null;
  readonly parserFlags: ParserFlags;
  readonly stronglyTyped: boolean;
  readonly verbosity: Verbosity;
}

export type ToolchainOptions = Partial<Omit<ToolchainView, 'installation'>>;

/** Each change is remembered, and arrives as `tensorrt.changed`. */
export interface TensorRTCalls extends CompareCalls {
  'tensorrt.current'(params: Record<string, never>): ToolchainView;
  /** Loads the installation in use. Returns why it can give no verdict, or null when it can. */
  'tensorrt.probe'(params: Record<string, never>): string | null;
  /** Searches the machine afresh. */
  'tensorrt.list'(params: Record<string, never>): Installation[];
  'tensorrt.choose'(params: { id: string }): void;
  /** Adds a folder to the search, and chooses the installation in it. */
  'tensorrt.addFolder'(params: { folder: string }): void;
  'tensorrt.setOptions'(params: ToolchainOptions): void;
  /** The releases of TensorRT-RTX that the package index offers, newest first. Empty when it cannot be asked. */
  'tensorrt.releases'(params: Record<string, never>): string[];
  /** Fetches a release of TensorRT-RTX, and chooses it. */
  'tensorrt.install'(params: { version: string }): Installation;
}

export interface TensorRTEvents {
  'tensorrt.changed': ToolchainView;
  /** From the workers that were started for the revision on screen, a few times a second. `isWhole` replaces the lines so far. */
  'tensorrt.log': { readonly lines: readonly LogLine[]; readonly isWhole: boolean };
}
