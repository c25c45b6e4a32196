import { execFileSync } from 'node:child_process';

/** Every living process. One that has ended but was not yet reaped is left out. */
function processes(): { pid: number; parent: number }[] {
  const lines = execFileSync('ps', ['-eo', 'pid=,ppid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  return lines
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state?.startsWith('Z'))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

export function workersOf(server: number): number[] {
  return processes().flatMap(({ pid, parent }) => (parent === server ? pid : []));
}

export function stillRunning(pids: readonly number[]): number[] {
  return processes().flatMap(({ pid }) => (pids.includes(pid) ? pid : []));
}
