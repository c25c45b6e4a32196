/** What holds for every worker that loads ONNX Runtime. */
import { AppError } from '../../base/errors.ts';
import { WorkerHost } from '../../base/process/worker-host.ts';

/** ONNX Runtime 1.31 refuses a later number outright, though the versions since only add element types. */
export const NEWEST_IR_VERSION = 13;

/** A Loop that never ends on the chosen inputs must not hang a command. */
export const HANG_MS = 600_000;

export function runtimeHost(name: string): WorkerHost {
  return new WorkerHost(() => ({
    name,
    // Node reads extra certificates at start-up, for 100 ms, and this worker opens no connection.
    env: { ALLOW_RELEASED_ONNX_OPSET_ONLY: '0', ORT_DISABLE_TELEMETRY: '1', NODE_EXTRA_CA_CERTS: undefined },
    notStarted: (reason) => new AppError('no-worker', `ONNX Runtime's process did not start: ${reason}.`),
  }));
}
