import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';

export interface ProcessCost {
  readonly code: number | null;
  /** In seconds. */
  readonly wall: number;
  readonly cpu: number;
  /** In megabytes. */
  readonly memory: number;
}

/** Of the command and its children together. The memory is the sum of each one's peak. Linux only. */
export async function processCost(program: string, args: readonly string[]): Promise<ProcessCost> {
  const start = performance.now();
  const child = spawn(program, args, { stdio: 'ignore' });
  const seen = new Map<string, { seconds: number; megabytes: number }>();
  const look = (pid: string) => {
    const read = (file: string) => readFileSync(`/proc/${pid}/${file}`, 'utf8');
    try {
      const [user, system] = read('stat').split(') ')[1]!.split(' ').slice(11, 13).map(Number);
      const kilobytes = Number(/VmHWM:\s+(\d+)/.exec(read('status'))![1]);
      seen.set(pid, { seconds: (user! + system!) / 100, megabytes: (kilobytes * 1024) / 1e6 });
      read(`task/${pid}/children`).split(' ').filter(Boolean).forEach(look);
    } catch {
      // It has just ended, and its last reading stands.
    }
  };
  const timer = setInterval(() => look(String(child.pid)), 50);
  const [code] = await once(child, 'exit');
  clearInterval(timer);
  const sum = (field: 'seconds' | 'megabytes') =>
    [...seen.values()].reduce((total, each) => total + each[field], 0);
  return { code, wall: (performance.now() - start) / 1000, cpu: sum('seconds'), memory: sum('megabytes') };
}
