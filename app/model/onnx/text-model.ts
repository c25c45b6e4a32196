import protojson from 'protobufjs/ext/protojson.js';
import textformat from 'protobufjs/ext/textformat.js';
import protobuf from 'protobufjs/light.js';
import { toFailure } from '../../base/errors.ts';
import { ModelFileError } from './file-fault.ts';
import schema from './generated/schema.json';

/** TensorRT's header promises to read protobuf text, but its parser takes only the binary format. */
export function textToBinary(text: string, format: 'text' | 'json'): Uint8Array {
  const Model = protobuf.Root.fromJSON(schema as unknown as protobuf.INamespace).lookupType('Model');
  try {
    const message =
      format === 'json' ? protojson.fromJsonString(Model, text) : textformat.fromText(Model, text);
    return Model.encode(message).finish();
  } catch (error) {
    const kind = format === 'json' ? 'JSON' : 'protobuf text';
    throw new ModelFileError({
      rule: 'corrupt-file',
      explanation: `The file looks like a model saved as ${kind}, but cannot be read as one: ${toFailure(error).message.slice(0, 200)}`,
      advice:
        'If it is incomplete, get it again. Otherwise mend that place, or save the model in the binary format.',
    });
  }
}
