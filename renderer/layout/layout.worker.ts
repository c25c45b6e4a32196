import type { LayoutInput } from './contract.ts';
import { layOut } from './lay-out.ts';
import { rehearse } from './rehearsal.ts';

const stopRehearsing = rehearse();

self.addEventListener('message', ({ data }: MessageEvent<LayoutInput>) => {
  stopRehearsing();
  const layout = layOut(data);
  const transfer = Object.values(layout).flatMap((part) => (ArrayBuffer.isView(part) ? [part.buffer] : []));
  self.postMessage(layout, { transfer });
});
