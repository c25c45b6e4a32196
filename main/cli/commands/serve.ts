import { InvalidArgumentError, type Command } from 'commander';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { addLaunchOptions, readLaunch, type Launch } from '../launch-options.ts';
import { interruption, paint, printable } from '../terminal.ts';

function parsePort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65535)
    throw new InvalidArgumentError('A port is a number from 0 to 65535.');
  return Number(text);
}

async function serve(launch: Launch, port: number, signal: AbortSignal, onListening?: (url: string) => void) {
  const { startServer } = await import('../../server/server.ts');
  const server = await startServer({ port, ...launch });
  process.stdout.write(`${server.url}\n`);
  const used = new URL(server.url).port;
  const help = [
    'Open this address in a browser. Ctrl+C stops the server.',
    `From another machine, first run there: ssh -L ${used}:127.0.0.1:${used} THIS_MACHINE`,
  ];
  process.stderr.write(`${paint('dim', help.join('\n'), process.stderr)}\n`);
  onListening?.(server.url);
  if (!signal.aborted) await once(signal, 'abort');
  await server.close();
}

export function addServeCommand(program: Command): void {
  const command = program
    .command('serve')
    .description('show the app in a browser; the first line on stdout is its address')
    .option('--port <number>', 'the port on 127.0.0.1; 0 takes any free one', parsePort, 0);
  addLaunchOptions(command).action(async (_model: unknown, { port }: { port: number }) => {
    await serve(await readLaunch(command), port, interruption());
  });
}

/** A mistyped command arrives here too, as the first of two models. */
function refuseExcess(program: Command): void {
  const [first, second] = program.args;
  if (second === undefined) return;
  program.error(
    existsSync(first!)
      ? 'error: too many arguments. The window opens one model.'
      : `error: unknown command '${printable(first!)}'`,
  );
}

/** `trtscope [MODEL]`, with no command. */
export function addWindowCommand(program: Command): void {
  addLaunchOptions(program.allowExcessArguments()).action(async () => {
    refuseExcess(program);
    const launch = await readLaunch(program);
    const { hasDisplay, openInBrowser, runWindow } = await import('../desktop.ts');
    const signal = interruption();
    const reason = await runWindow(process.argv.slice(2), signal);
    if (reason === null) return;
    process.stderr.write(`${reason}, so trtscope serves the same screen to a browser.\n`);
    await serve(launch, 0, signal, hasDisplay() ? openInBrowser : undefined);
  });
}
