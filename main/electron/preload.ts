import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type { DesktopBridge } from '../../app/session/api/api.ts';
import { CHANNEL } from './channel.ts';

const bridge: DesktopBridge = {
  send: (message) => ipcRenderer.send(CHANNEL, message),
  onMessage(listener) {
    // The event would hand the page a way into ipcRenderer, so only the text goes through.
    const forward = (_event: unknown, message: string) => listener(message);
    ipcRenderer.on(CHANNEL, forward);
    return () => void ipcRenderer.off(CHANNEL, forward);
  },
  pathForFile: (file) => webUtils.getPathForFile(file as File),
};

contextBridge.exposeInMainWorld('trtscope', bridge);
