import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeMessage, MessageDecoder } from './messages.ts';

test('messages survive any way of cutting them into chunks', () => {
  const bytes = fc.uint8Array({ maxLength: 40 });
  const body = fc.oneof(
    fc.constant(null),
    fc.array(fc.boolean()),
    fc.record({
      text: fc.string({ unit: 'binary' }),
      model: bytes,
      pieces: fc.array(bytes, { maxLength: 3 }),
    }),
  );
  const property = fc.property(
    fc.array(body, { maxLength: 4 }),
    fc.integer({ min: 1, max: 50 }),
    (bodies, size) => {
      const stream = Buffer.concat(bodies.flatMap((each) => encodeMessage({ name: 'parse', body: each })));
      const received = [];
      const decoder = new MessageDecoder((message) => received.push(message.body));
      // One buffer is used again and again, as the worker does.
      const chunk = Buffer.alloc(size);
      for (let at = 0; at < stream.length; at += size)
        decoder.push(chunk.subarray(0, stream.copy(chunk, 0, at)));
      expect(received).toEqual(bodies);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a line that is no JSON ends the stream, and throws nothing', () => {
  const seen = [];
  const decoder = new MessageDecoder(
    ({ type }) => seen.push(type),
    () => seen.push('garbled'),
  );
  decoder.push(Buffer.from('{"type":"idle"}\n{"type":"log","mess{"type":"node"}\n{"type":"idle"}\n'));
  decoder.push(Buffer.from('{"type":"idle"}\n'));
  expect(seen).toEqual(['idle', 'garbled']);
});
