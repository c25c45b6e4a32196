/**
 * Parses the Triton configurations that trtscope writes, strictly, with Triton's own schema.
 * That is protobuf/model_config.proto of github.com/triton-inference-server/common.
 *   npm run conformance:triton -- PATH/model_config.proto
 */
import assert from 'node:assert/strict';
import protobuf from 'protobufjs';
import textformat from 'protobufjs/ext/textformat.js';
import { callerFor } from '../app/tasks/callers/generate-caller.ts';
import { BATCHED, DEMANDING } from '../e2e/testing/engine-record.ts';

const [schema] = process.argv.slice(2);
if (!schema) throw new Error('Name the file model_config.proto.');
const config = new protobuf.Root()
  .loadSync(schema, { keepCase: true })
  .resolveAll()
  .lookupType('ModelConfig');
const namesOf = (ports: readonly { name: string }[]) => ports.map(({ name }) => name);

for (const record of [BATCHED, DEMANDING]) {
  const { text } = (await callerFor(record, 'triton')).files[0]!;
  const parsed = config.toObject(textformat.fromText(config, text), { enums: String, longs: Number });
  assert.deepEqual([parsed.input, parsed.output].map(namesOf), [record.inputs, record.outputs].map(namesOf));
  // The parser must be one that notices a field which the schema lacks.
  assert.throws(() => textformat.fromText(config, text.replace('data_type', 'type')));
  console.log(JSON.stringify(parsed));
}
