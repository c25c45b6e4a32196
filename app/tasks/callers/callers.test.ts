import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { BATCHED, DEMANDING, HOSTILE_NAME } from '../../../e2e/testing/engine-record.ts';
import { CALLER_KINDS } from './contract.ts';
import { callerFor } from './generate-caller.ts';

const RTX = { product: 'tensorrt-rtx', version: '1.7.1.116' };
const firstText = async (record, kind) => (await callerFor(record, kind)).files[0].text;

test('Python reads back the names and ranges of the record', async () => {
  const script = `import ast, json, sys
facts = {node.targets[0].id: node.value for node in ast.parse(sys.stdin.read()).body if isinstance(node, ast.Assign)}
print(json.dumps({name: ast.literal_eval(value) for name, value in facts.items() if name != "LOGGER"}))`;
  const input = await firstText(DEMANDING, 'python');
  const facts = JSON.parse(execFileSync('python3', ['-c', script], { input }));
  expect(facts).toMatchObject({
    HOLDS_CODE: false,
    PLUGINS: [`lib${HOSTILE_NAME}.so`],
    OUTPUTS: { scores: 'scores.npy', Scores: 'Scores_.npy' },
    SHAPE_TENSORS: ['size'],
    PADDED: [['scores', 1, 'Scores']],
    LENGTHS: { length_slots: 'computed_length' },
  });
  expect(facts.INPUTS[HOSTILE_NAME]).toMatch(/^\w[\w.]*$/);
  expect(facts.PROFILES.map((profile) => profile[HOSTILE_NAME].join(' '))).toEqual([
    '1,3 1,3 1,3',
    '1,3 1,3 8,3',
  ]);
});

test("a caller is for the engine's own product and release", async () => {
  const { files } = await callerFor({ ...BATCHED, tensorrt: RTX }, 'python');
  expect(files[0].text).toContain('import tensorrt_rtx as trt');
  expect(files[0].text).not.toMatch(/PLUGINS|init_libnvinfer/);
  expect(files[1].text).toContain('"tensorrt-rtx==1.7.1.*"');
  const compatible = { ...BATCHED, settings: { ...BATCHED.settings, versionCompatible: true } };
  expect(await firstText(compatible, 'python')).toMatch(/import tensorrt as trt.*HOLDS_CODE = True/s);
});

test.each(CALLER_KINDS)('no file for %s holds a name as it was written', async (kind) => {
  for (const { name, text } of (await callerFor(DEMANDING, kind)).files) {
    expect(name).toMatch(/^\w[\w./]*$/);
    expect(text, name).not.toMatch(/#error|\$\{y\}|[^\n -~]|@[A-Z]+@/);
  }
});

test('Triton batches requests only where every tensor starts with the batch', async () => {
  const flat = async (record) => (await firstText(record, 'triton')).replace(/\s+/g, ' ');
  expect(await flat(BATCHED)).toMatch(
    /^name: "my_model" .*max_batch_size: 8 .*dims: \[3\].*FP16 dims: \[-1\].*dims: \[1\] reshape \{ shape: \[\] \}.*dynamic_batching/,
  );
  const plain = await flat(DEMANDING);
  expect(plain).toMatch(
    /max_batch_size: 0 .*dims: \[-1, 3\].*dims: \[2\] is_shape_tensor: true.*profile: \["0", "1"\]/,
  );
  expect(plain).not.toContain('dynamic_batching');
});

test('what Triton cannot serve is said', async () => {
  expect((await callerFor(BATCHED, 'triton')).engineCopy).toBe('my_model/1/model.plan');
  expect(await callerFor({ ...BATCHED, tensorrt: RTX }, 'triton')).toMatchObject({
    engineCopy: undefined,
    notes: [expect.stringContaining('cannot load an engine of TensorRT-RTX')],
  });
  const scalar = { ...BATCHED, outputs: [{ name: 'loss', dtype: 'float32', shape: [] }] };
  await expect(callerFor(scalar, 'triton')).rejects.toThrow('loss is a scalar');
});
