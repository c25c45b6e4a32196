import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { RTX_PACKAGE } from '../../app/runtime/tensorrt/installations/rtx-package.ts';
import { runCli } from '../../e2e/testing/run-cli.ts';
import { scratchFolder } from '../../e2e/testing/scratch.ts';
import { failingIndex, offlinePip } from '../../e2e/testing/wheel-index.ts';

test("fetches a release once, names NVIDIA's licence, and leaves nothing of a failure behind", async () => {
  const cache = scratchFolder();
  const env = { ...offlinePip('1.6.1.120'), TRTSCOPE_CACHE_DIR: cache };
  expect(await runCli(['install', '1.6'], { env })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('TensorRT-RTX 1.6.1 is now in'),
    stderr: expect.stringContaining("NVIDIA's licence"),
  });
  expect(await runCli(['install', ' v1.6.1 '], { env })).toMatchObject({
    stdout: expect.stringContaining('is already in'),
    stderr: '',
  });
  expect(await runCli(['install', '1.9'], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('The index has 1.6.1.120'),
  });
  expect(readdirSync(join(cache, 'tensorrt-rtx'))).toEqual(['1.6.1.120']);
});

test.each([
  ['latest --pre', {}, 2, 'is not a version'],
  ['10.6', {}, 2, 'Install TensorRT 10 or 11 from NVIDIA'],
  ['1.7', { PATH: '' }, 3, 'pip, which is missing'],
])('install %s with %j says what is wrong', async (version, variables, code, words) => {
  const env = { ...variables, TRTSCOPE_CACHE_DIR: scratchFolder() };
  expect(await runCli(['install', version], { env })).toMatchObject({
    code,
    stderr: expect.stringContaining(words),
  });
});

test.each([
  [403, undefined, /refused the request.*403/],
  [404, undefined, /does not have it.*404/],
  [503, undefined, /has a fault.*503/],
  [403, 'any', /refused the download.*403/],
  [404, 'macosx_11_0_ppc', /no build of it for this system/],
])(
  'an index that answers %i, with a wheel for %s, is named as the cause',
  async (status, platform, words) => {
    const wheel = platform && `${RTX_PACKAGE.replaceAll('-', '_')}-1.7.1-py3-none-${platform}.whl`;
    const index = await failingIndex(status, wheel);
    onTestFinished(index.close);
    const env = { ...index.env, TRTSCOPE_CACHE_DIR: scratchFolder() };
    const { code, stderr } = await runCli(['install', '1.7'], { env });
    expect([code, stderr]).toEqual([3, expect.stringMatching(words)]);
    expect(stderr).not.toContain('secret');
  },
);
