import type { LayoutInput } from './contract.ts';
import { layOut } from './lay-out.ts';
import { rehearsalInput } from './rehearsal.ts';

/** Code that has run takes half the time. Each rehearsal is short, since a real graph may have to wait for one. */
let rehearsalsLeft = 4;

function rehearse(): void {
  if (rehearsalsLeft-- <= 0) return;
  // Cloned as a message is: code that was optimised for another kind of object would be thrown away.
  layOut(structuredClone(rehearsalInput()));
  setTimeout(rehearse);
}

self.addEventListener('message', ({ data }: MessageEvent<LayoutInput>) => {
  rehearsalsLeft = 0;
  const layout = layOut(data);
  const transfer = Object.values(layout).flatMap((part) => (ArrayBuffer.isView(part) ? [part.buffer] : []));
  self.postMessage(layout, { transfer });
});
setTimeout(rehearse);
