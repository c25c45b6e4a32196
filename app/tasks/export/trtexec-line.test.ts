import { expect, it } from 'vitest';
import { joinWords } from '../../base/shell-words.ts';
import { formatShapeFlags } from '../../runtime/profiles/shape-flags.ts';
import { formatBuildFlags } from '../../runtime/tensorrt/engine/build-flags.ts';
import { DEFAULT_SETTINGS } from '../../runtime/tensorrt/engine/settings.ts';
import { parseTrtexecLine } from './trtexec-line.ts';

it('reads back every setting that it writes', () => {
  const options = {
    ...DEFAULT_SETTINGS,
    optimizationLevel: 0,
    workspaceBytes: 1536 * 2 ** 20,
    computeCapabilities: [86, 120],
    useGpu: true,
    fp16: true,
    bf16: true,
    tf32: false,
    stronglyTyped: true,
    sparsity: true,
    refit: true,
    versionCompatible: true,
    hardwareCompatibility: 'ampere+',
    device: 0,
    timingCacheFile: "my 'cache'.bin",
    detailedLayers: true,
  };
  const profiles = [1, 8].map((size) => [
    { name: 'in:0', min: [size, 3], opt: [size, 3], max: [size * 2, 3] },
  ]);
  const line = joinWords(['trtexec', ...formatShapeFlags(profiles), ...formatBuildFlags(options)], 'posix');
  expect(parseTrtexecLine(line)).toEqual({
    options,
    profiles,
    modelPath: null,
    enginePath: null,
    precision: null,
    notes: [],
  });
});

it.each([
  ['trtscope build m.onnx --precision int8 --max-error=0.02', { target: 'int8', maxError: 0.02 }],
  ['trtexec --best', { target: 'auto' }],
  ['trtscope build m.onnx --precision=int3', null],
])('reads the precision of %s', (line, precision) => {
  expect(parseTrtexecLine(line).precision).toEqual(precision);
});

it("reads the line that trtexec's log repeats", () => {
  const line =
    '&&&& RUNNING TensorRT.trtexec [TensorRT v100600] [b26] # trtexec --onnx=m.onnx --saveEngine=m.plan --vc';
  expect(parseTrtexecLine(line)).toMatchObject({
    enginePath: 'm.plan',
    options: { versionCompatible: true },
  });
});

it.each([
  ['--workspace=4096', 2 ** 32],
  ['--memPoolSize=workspace:512', 2 ** 29],
  ['--memPoolSize workspace:1.5g', 1.5 * 2 ** 30],
  ['--memPoolSize=dlaSRAM:1,workspace:64K', 2 ** 16],
])('reads the workspace of %s', (line, bytes) => {
  expect(parseTrtexecLine(line).options.workspaceBytes).toBe(bytes);
});

it.each([
  'trtexec --refit # --fp16 was too coarse',
  "# don't use --fp16\ntrtexec --refit",
  'trtexec \\\n  # --fp16 \\\n  --refit',
  'trtexec\n  --refit\npython run.py --fp16',
  'python export.py --fp16 && /opt/bin/trtexec --refit | tee --append log',
  'docker run --rm --device=1 image trtexec.exe --refit',
  'PS C:\\models> trtexec --refit',
  "start\n&&&& RUNNING TensorRT.trtexec [TensorRT v100600] # trtexec --refit\n[I] it's --fp16",
])('takes only the flags of trtexec itself from %j', (text) => {
  const { options, notes } = parseTrtexecLine(text);
  expect([options, notes]).toEqual([{ ...DEFAULT_SETTINGS, refit: true }, []]);
});

it('reads the first of two builds, and says so', () => {
  const { options, notes } = parseTrtexecLine('trtexec --refit\ntrtexec --fp16');
  expect(options).toEqual({ ...DEFAULT_SETTINGS, refit: true });
  expect(notes).toEqual([expect.stringContaining('Only the first')]);
});

it('says what it leaves out or reads differently from trtexec', () => {
  const { notes, options } = parseTrtexecLine(
    'trtexec --int8 --calib=c.bin --sparsity=force --warmUp=500 --memPoolSize=workspace:1024MiB',
  );
  expect(options).toEqual({ ...DEFAULT_SETTINGS, workspaceBytes: 2 ** 30 });
  expect(notes).toEqual([
    expect.stringContaining('takes it for bytes'),
    expect.stringMatching(/^Left out: --int8\. .*Q\/DQ/),
    expect.stringMatching(/^Left out: --calib=c.bin\. .*real inputs/),
    expect.stringMatching(/^Left out: --sparsity=force\. .*wrong results/),
  ]);
});

it.each([
  ['hello', 'holds no flags'],
  ['--builderOptimizationLevel=9', 'from 0 to 5'],
  ['--memPoolSize=workspace:lots', 'workspace:4G'],
  ['--computeCapabilities=ada', 'a list such as'],
  ['--minShapes=1x3', 'no input name'],
])('refuses %s', (line, message) => {
  expect(() => parseTrtexecLine(line)).toThrow(message);
});
