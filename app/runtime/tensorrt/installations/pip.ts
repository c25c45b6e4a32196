/** The user's own pip, so that their index and proxy settings apply. */
import { AppError } from '../../../base/errors.ts';
import { runProgram } from '../../../base/process/run-program.ts';

const PIPS = [['python3', '-m', 'pip'], ['python', '-m', 'pip'], ['py', '-m', 'pip'], ['pip3'], ['pip']];

/** A command with its first arguments. */
export async function findPip(signal?: AbortSignal): Promise<string[] | null> {
  for (const [command, ...args] of PIPS) {
    if ((await runProgram(command!, [...args, '--version'], { signal })).ok) {
      return [command!, ...args, '--disable-pip-version-check', '--no-input', '-vv'];
    }
  }
  return null;
}

/** The command that unpacks into `target` the wheel named after it. Only a wheel, so no code from the index runs. */
export async function findInstaller(target: string, signal?: AbortSignal): Promise<string[]> {
  const wheelOnly = ['--no-deps', '--only-binary', ':all:', '--target', target];
  const pip = await findPip(signal);
  if (pip) return [...pip, 'install', '--no-compile', '--no-user', ...wheelOnly];
  if ((await runProgram('uv', ['--version'], { signal })).ok) return ['uv', 'pip', 'install', ...wheelOnly];
  throw new AppError(
    'no-tensorrt',
    'TensorRT-RTX is fetched with pip, which is missing: install Python 3 with pip (on Debian or Ubuntu, "sudo apt install python3-pip").',
  );
}
