/**
 * The one contract between the screen and the product. Each subject declares its part in a file
 * beside this one; Electron's IPC and the WebSocket only carry the messages below, as JSON text.
 */
import type { Failure } from '../../base/errors.ts';
import type { Progress } from '../../runtime/tensorrt/engine/build-progress.ts';
import type { CheckCalls, CheckEvents } from './check.ts';
import type { ExtractCalls } from './cut.ts';
import type { DataCalls } from './data.ts';
import type { DiffCalls } from './diff.ts';
import type { DoctorCalls } from './doctor.ts';
import type { BuildCalls } from './export.ts';
import type { FixCalls, FixEvents } from './fix.ts';
import type { JobCalls, JobEvents } from './jobs.ts';
import type { CustomOpsCalls, CustomOpsEvents } from './plugins.ts';
import type { PrecisionCalls, PrecisionEvents } from './precision.ts';
import type { SessionCalls, SessionEvents } from './session.ts';
import type { ShapeCalls, ShapeEvents } from './shapes.ts';
import type { TensorRTCalls, TensorRTEvents } from './tensorrt.ts';
import type { ValuesCalls } from './values.ts';
import type { ViewCalls } from './view.ts';

export type Calls = SessionCalls &
  JobCalls &
  ViewCalls &
  ShapeCalls &
  TensorRTCalls &
  CheckCalls &
  BuildCalls &
  DataCalls &
  DiffCalls &
  ValuesCalls &
  DoctorCalls &
  CustomOpsCalls &
  FixCalls &
  PrecisionCalls &
  ExtractCalls;

export type Events = SessionEvents &
  ShapeEvents &
  TensorRTEvents &
  CheckEvents &
  JobEvents &
  CustomOpsEvents &
  FixEvents &
  PrecisionEvents;

export type CallName = keyof Calls;
export type CallParams<Name extends CallName> = Parameters<Calls[Name]>[0];
export type CallResult<Name extends CallName> = ReturnType<Calls[Name]>;

export interface CallContext {
  /** Aborted when the screen cancels the call, or when the job's owner goes. */
  readonly signal: AbortSignal;
  /** Shown when the call is run as a job. It may be called as often as is convenient. */
  readonly progress: (step: string | Progress) => void;
}

/** What a subject's service returns: one function per call. */
export type Handlers<Part> = {
  readonly [Name in keyof Part]: Part[Name] extends (params: infer Params) => infer Result
    ? (params: Params, context: CallContext) => Result | Promise<Result>
    : never;
};

export type ClientMessage =
  | { readonly type: 'call'; readonly id: number; readonly name: CallName; readonly params: unknown }
  | { readonly type: 'cancel'; readonly id: number };

export type HostMessage =
  | { readonly type: 'result'; readonly id: number; readonly value: unknown }
  | { readonly type: 'failure'; readonly id: number; readonly failure: Failure }
  | { readonly type: 'event'; readonly name: keyof Events; readonly payload: unknown };

/**
 * What Electron's preload puts on `window.trtscope`. A page served over HTTP has none, and opens a
 * WebSocket at `/api?token=…` with the token from its own address.
 */
export interface DesktopBridge {
  send(message: string): void;
  onMessage(listener: (message: string) => void): void;
  /** Takes a DOM `File`. Empty when the file is not on disk. */
  pathForFile(file: unknown): string;
}
