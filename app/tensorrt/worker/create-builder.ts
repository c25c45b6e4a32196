import { AppError } from '../../errors.ts';
import { releaseName } from '../installation.ts';
import { MIXED_RELEASES } from '../library.ts';
import { SEVERITIES } from '../log.ts';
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
    const advice =
      library.product === 'tensorrt' && /CUDA (initialization|driver|runtime)|no CUDA/i.test(said)
        ? 'It needs an NVIDIA GPU and a recent driver even to parse. TensorRT-RTX needs neither ("trtscope install").'
        : 'Run "trtscope doctor".';
    throw new AppError(
      'no-tensorrt',
      `${releaseName(library)} could not create a builder. ${advice} TensorRT said: ${said}`,
    );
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
