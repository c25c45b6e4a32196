import { AppError } from '../../../base/errors.ts';
import { releaseName } from '../installations/installation.ts';
import { blamesGpu, MIXED_RELEASES, noGpuMessage } from '../library/library.ts';
import { SEVERITIES } from '../library/log.ts';
import type { WorkerContext } from './context.ts';
import { parserWorks } from './self-test.ts';

let proven = false;

/** Throws `no-tensorrt` when TensorRT gives none, as 10 and 11 do with no GPU, or when its parser is unfit. */
export function createBuilder(context: WorkerContext): void {
  if (proven) return;
  const { addon, library, toolchain } = context;
  context.stage('builder');
  try {
    addon.createBuilder();
  } catch (error) {
    const said = (error as Error).message;
    const other = `${releaseName(library)} could not create a builder. Run "trtscope doctor". TensorRT said: ${said}`;
    const noGpu = library.product === 'tensorrt' && blamesGpu(said);
    throw new AppError('no-tensorrt', noGpu ? noGpuMessage(library, said) : other);
  }

  context.stage('self-test');
  addon.setVerbosity(SEVERITIES.indexOf('error'));
  proven = parserWorks(addon);
  addon.setVerbosity(SEVERITIES.indexOf(toolchain.verbosity));
  context.stage(null);
  if (!proven) {
    throw new AppError(
      'no-tensorrt',
      `${releaseName(library)} in ${toolchain.installation?.folder} refused a trivial model, ${MIXED_RELEASES}. Run "trtscope doctor".`,
    );
  }
}
