import type { LayoutInput } from './contract.ts';
import { layOut } from './lay-out.ts';

self.addEventListener('message', ({ data }: MessageEvent<LayoutInput>) => {
  const layout = layOut(data);
  const transfer = Object.values(layout).flatMap((part) => (ArrayBuffer.isView(part) ? [part.buffer] : []));
  self.postMessage(layout, { transfer });
});
