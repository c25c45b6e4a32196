/** The one IPC channel. It carries the JSON text of `api.ts`, in both directions. */
export const CHANNEL = 'trtscope';
