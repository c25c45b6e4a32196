/** The screen's end of `app/session/api/api.ts`. */
import { create } from 'zustand';
import { AppError } from '../../app/base/errors.ts';
import type {
  CallName,
  CallParams,
  CallResult,
  ClientMessage,
  Events,
  HostMessage,
} from '../../app/session/api/api.ts';
import { openTransport, type Transport } from './transport.ts';

/** `refused` means that no connection was ever made; `lost`, that one was. Both keep trying. */
export const useConnection = create<{ status: 'connecting' | 'connected' | 'lost' | 'refused' }>(() => ({
  status: 'connecting',
}));

interface PendingCall {
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

const pending = new Map<number, PendingCall>();
const listeners = new Map<keyof Events, Set<(payload: never) => void>>();
/** A port keeps its messages until it has a listener, and then gives each one a task of its own, in order. */
const inbox = new MessageChannel();
let transport: Transport | null = null;
let lastId = 0;

const disconnected = () => new AppError('disconnected', 'The connection to trtscope was lost.');

/** Calls can be made from now on. What the host sends is kept until `connect`. */
export function openConnection(): void {
  transport ??= openTransport({
    opened: () => useConnection.setState({ status: 'connected' }),
    message: (text) => inbox.port1.postMessage(text),
    closed() {
      useConnection.setState(({ status }) => ({
        status: status === 'connected' || status === 'lost' ? 'lost' : 'refused',
      }));
      for (const waiting of pending.values()) waiting.reject(disconnected());
    },
  });
}

export function connect(): void {
  openConnection();
  inbox.port2.onmessage = ({ data }: MessageEvent<string>) => {
    if (useConnection.getState().status === 'connected') receive(JSON.parse(data) as HostMessage);
  };
}

function receive(message: HostMessage): void {
  if (message.type === 'event') {
    for (const listener of listeners.get(message.name) ?? []) listener(message.payload as never);
  } else if (message.type === 'result') {
    pending.get(message.id)?.resolve(message.value);
  } else {
    pending.get(message.id)?.reject(new AppError(message.failure.code, message.failure.message));
  }
}

function send(message: ClientMessage): void {
  // Losing the connection aborts calls, whose cancellations then have nowhere to go.
  if (useConnection.getState().status === 'connected') transport?.send(JSON.stringify(message));
}

/** Rejects with an `AppError`. Aborting `signal` cancels the work in the host, and rejects with code `cancelled`. */
export function call<Name extends CallName>(
  name: Name,
  params: CallParams<Name>,
  signal?: AbortSignal,
): Promise<CallResult<Name>> {
  if (useConnection.getState().status !== 'connected') {
    const message = 'trtscope is not connected. Try again when the connection is back.';
    return Promise.reject(new AppError('not-connected', message));
  }
  const cancelled = () => new AppError('cancelled', 'Cancelled.');
  if (signal?.aborted) return Promise.reject(cancelled());

  const id = ++lastId;
  const cancel = () => {
    send({ type: 'cancel', id });
    pending.get(id)?.reject(cancelled());
  };
  signal?.addEventListener('abort', cancel);
  return new Promise<CallResult<Name>>((resolve, reject) => {
    pending.set(id, { resolve, reject });
    send({ type: 'call', id, name, params });
  }).finally(() => {
    pending.delete(id);
    signal?.removeEventListener('abort', cancel);
  });
}

export function on<Name extends keyof Events>(name: Name, listener: (payload: Events[Name]) => void): void {
  listeners.set(name, (listeners.get(name) ?? new Set()).add(listener));
}

/** True of a failure that needs no message of its own: the user cancelled, moved on, or is being told already. */
export function isSuperseded(error: unknown): boolean {
  return error instanceof AppError && ['cancelled', 'stale-revision', 'disconnected'].includes(error.code);
}
