import { expect, test } from 'vitest';
import { linearLayer } from '../../../e2e/testing/build-models.ts';
import { PageClient } from '../../../e2e/testing/page-client.ts';
import { scratchFile } from '../../../e2e/testing/scratch.ts';
import { encodeModel } from '../../model/onnx/write-model.ts';

test('a conversion takes the place of an earlier one, but never of the steps that followed it', async () => {
  const page = new PageClient();
  await page.open(scratchFile('model.onnx', encodeModel(linearLayer())));
  const current = () => page.connection.workspace.current;
  const call = (name, params) => page.call(name, { revision: current().revision, ...params });
  const titles = () => current().steps.map(({ step }) => step.title);

  await call('precision.search', { wish: { target: 'fp16' }, thenUse: 'fp16' });
  await call('precision.search', { wish: { target: 'bf16' } });
  expect(titles()).toEqual(['Convert to FP16']);
  const nodes = await call('precision.nodes', { precision: 'bf16' });
  expect(nodes.map(({ ids: [id] }) => current().index.nodes[id].node.name)).toEqual([
    'product',
    'activation',
  ]);
  await call('precision.use', { precision: 'bf16' });
  expect(titles()).toEqual(['Convert to BF16']);

  current().append([{ step: { kept: true, title: 'Edit' }, model: { ...current().model } }]);
  await expect(call('precision.search', { wish: { target: 'fp16' } })).rejects.toThrow('Undo that first');
  await expect(call('precision.use', { precision: 'fp32' })).rejects.toThrow('no such candidate');
  expect(titles()).toEqual(['Convert to BF16', 'Edit']);
});
