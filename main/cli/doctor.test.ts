import { chmodSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { expect, test } from 'vitest';
import { mixedInstallation } from '../../e2e/testing/installations.ts';
import { runCli } from '../../e2e/testing/run-cli.ts';
import { scratchFile } from '../../e2e/testing/scratch.ts';

/** A machine whose nvidia-smi is this shell script. */
function withNvidiaSmi(script) {
  const path = scratchFile('nvidia-smi', `#!/bin/sh\n${script}\n`);
  chmodSync(path, 0o755);
  return { env: { PATH: dirname(path) + delimiter + process.env.PATH } };
}

const findingsOn = (report, { id }) => report.findings.filter(({ installation }) => installation === id);

test('loads each installation, and holds it against the driver and the GPU', async () => {
  const smi = `case "$1" in --query*) echo "NVIDIA H200, 550.54.15, 143771, 9.0";; *) echo "| Driver Version: 550.54.15  CUDA Version: 12.4 |";; esac`;
  const { code, stdout } = await runCli(['doctor', '--json', '--tensorrt', '1.7'], withNvidiaSmi(smi));
  const report = JSON.parse(stdout);
  expect(code).toBe(0);
  expect(report).toMatchObject({
    schemaVersion: 1,
    driver: '550.54.15',
    driverCuda: '12.4',
    gpus: [{ name: 'NVIDIA H200', computeCapability: 90 }],
  });
  expect(report.installations[0]).toMatchObject({
    isDefault: true,
    parses: true,
    cudaVersion: expect.stringMatching(/^13\./),
    parserApiVersion: 200,
  });
  expect(report.installations).toContainEqual(expect.objectContaining({ family: 'rtx-1.3', parses: true }));
  expect(report.installations[0].entryPoints).toEqual(
    ['parse', 'parseFromFile', 'supportsModelV2', 'parseModelProto'].map((name) => ({ name, works: true })),
  );
  expect(findingsOn(report, report.installations[0])).toMatchObject([
    { rule: 'driver-too-old', advice: expect.stringContaining('580') },
    { rule: 'gpu-unsupported' },
  ]);
});

test('names a parser from another release, and exits with 3', async () => {
  const { code, stdout } = await runCli(['doctor', '--tensorrt', mixedInstallation('1.4', '1.7').folder]);
  expect(code).toBe(3);
  expect(stdout).toMatch(/TensorRT-RTX 1\.4\S*: does not work here[^]*?\[parser-mismatch\][^]*?What to do/);
  expect(stdout.match(/parser-mismatch/g)).toHaveLength(1);
});

test('explains a log, and only the log', async () => {
  const line =
    'a.cpp:9:1: error: ‘class nvinfer1::IShuffleLayer’ has no member named ‘setZeroIsPlaceholder’ \x1b]0;title';
  const path = scratchFile('build.log', Buffer.from(`\ufeff${line}\r\n`, 'utf16le'));
  const { code, stdout } = await runCli(['doctor', '--log', path, '--json']);
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toEqual({
    schemaVersion: 1,
    findings: [expect.objectContaining({ rule: 'headers-too-old', file: 'a.cpp', line: 9, logLine: 1 })],
  });
  const text = (await runCli(['doctor', '--log', path])).stdout;
  expect(text).toContain('IShuffleLayer::setZeroIsPlaceholder needs a newer TensorRT');
  expect(text).not.toContain('\x1b');
});

test('says nothing of a log that it does not recognise, and refuses one that it cannot read', async () => {
  const path = scratchFile('build.log', 'make: *** [all] Error 2\n');
  expect(await runCli(['doctor', '--log', path])).toMatchObject({ code: 0, stdout: '' });
  expect(await runCli(['doctor', '--log', `${path}.absent`])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('does not exist'),
  });
});
