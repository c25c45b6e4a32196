/** How the app was started. A later start hands this to the running app, which opens the window for it. */
export interface Invocation {
  readonly argv: readonly string[];
  readonly isDevelopment: boolean | undefined;
  readonly cwd: string;
  readonly env: Readonly<Record<string, string | undefined>>;
}

/** These decide which TensorRT, GPU and settings are used. The whole environment may not fit in Electron's message. */
const DECISIVE =
  /^(TRTSCOPE_|TENSORRT_|TRT_|CUDA|PIP_|UV_|(LD_LIBRARY_|PYTHON)?PATH$|VIRTUAL_ENV$|CONDA_PREFIX$)/i;

const decisiveVariables = () => Object.keys(process.env).filter((name) => DECISIVE.test(name));

export function thisInvocation(): Invocation {
  const env = Object.fromEntries(decisiveVariables().map((name) => [name, process.env[name]]));
  return { argv: process.argv, isDevelopment: process.defaultApp, cwd: process.cwd(), env };
}

/** Makes this process, and those that it starts, see what the invocation's own would have seen. */
export function adopt({ cwd, env }: Invocation): void {
  process.chdir(cwd);
  for (const name of decisiveVariables()) delete process.env[name];
  Object.assign(process.env, env);
}
