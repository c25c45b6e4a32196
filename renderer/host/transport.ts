import type { DesktopBridge } from '../../app/session/api/api.ts';
import { tabId } from './tab-id.ts';

declare global {
  interface Window {
    trtscope?: DesktopBridge;
  }
}

export interface TransportListener {
  /** Called again after each reconnection. */
  opened(): void;
  message(text: string): void;
  closed(): void;
}

export interface Transport {
  send(text: string): void;
}

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;

export function openTransport(listener: TransportListener): Transport {
  const bridge = window.trtscope;
  if (bridge) {
    bridge.onMessage((text) => listener.message(text));
    queueMicrotask(() => listener.opened());
    return bridge;
  }
  if (location.protocol === 'trtscope:') {
    throw new Error('The window’s preload script did not run, so it cannot reach the rest of trtscope.');
  }
  return openSocket(listener);
}

function openSocket(listener: TransportListener): Transport {
  const url = new URL('/api', location.href);
  url.protocol = location.protocol === 'https:' ? 'wss:' : 'ws:';
  url.searchParams.set('token', new URLSearchParams(location.search).get('token') ?? '');

  let socket: WebSocket;
  let retryDelay = FIRST_RETRY_MS;
  const connect = () => {
    socket = new WebSocket(url);
    socket.addEventListener('open', () => {
      retryDelay = FIRST_RETRY_MS;
      listener.opened();
    });
    socket.addEventListener('message', (event: MessageEvent<string>) => listener.message(event.data));
    socket.addEventListener('close', () => {
      listener.closed();
      setTimeout(connect, retryDelay);
      retryDelay = Math.min(retryDelay * 2, LONGEST_RETRY_MS);
    });
  };
  void tabId().then((tab) => {
    url.searchParams.set('tab', tab);
    connect();
  });
  return { send: (text) => socket.send(text) };
}
