/** Times `trtscope check`, as a whole process, beside a Python script that only parses the model. */
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CLI } from '../e2e/testing/run-cli.ts';
import { median, seconds, type BenchOptions, type Row } from './rows.ts';

const GOALS = [
  ['detr-resnet-50', 1],
  ['bert-base', 0.5],
  ['llama-50k', 1.5],
] as const;

/** It leaves at once, since the check does not wait for the network to be freed either. */
const PARSE_ONLY = `
import os, sys, tensorrt_rtx as trt
logger = trt.Logger(trt.Logger.ERROR)
builder = trt.Builder(logger)
network = builder.create_network(0)
parser = trt.OnnxParser(network, logger)
os._exit(0 if parser.parse_from_file(sys.argv[1]) else 1)
`;

function time(program: string, args: readonly string[]): number {
  const start = performance.now();
  const { status, stderr, error } = spawnSync(program, args, { encoding: 'utf8' });
  if (status !== 0) throw new Error(`${program} did not parse ${args.at(-1)}: ${error?.message ?? stderr}`);
  return performance.now() - start;
}

export function checkSpeed({ models, python, runs }: Omit<BenchOptions, 'netron'>): Promise<Row[]> {
  const rows = GOALS.map(([name, goal]): Row => {
    const path = join(models, `${name}.onnx`);
    const row = { work: `trtscope check, ${name}`, goal: `at most ${goal} of Python's parse` };
    if (!existsSync(path)) return { ...row, ours: `no ${path}`, peer: '', met: false };
    // In turns, after one round that only warms the file cache.
    const rounds = Array.from({ length: runs + 1 }, () => ({
      ours: time(process.execPath, [CLI, 'check', path]),
      peer: time(python, ['-c', PARSE_ONLY, path]),
    })).slice(1);
    const [ours, peer] = [
      median(rounds.map((round) => round.ours)),
      median(rounds.map((round) => round.peer)),
    ];
    return {
      ...row,
      ours: `${seconds(ours)} (${(ours / peer).toFixed(2)})`,
      peer: seconds(peer),
      met: ours / peer <= goal,
    };
  });
  return Promise.resolve(rows);
}
