import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type { DesktopBridge } from '../../app/session/api/api.ts';
import { CHANNEL } from './channel.ts';

const bridge: DesktopBridge = {
  send: (message) => ipcRenderer.send(CHANNEL, message),
  // The event would hand the page a way into ipcRenderer, so only the text goes through.
  onMessage: (listener) => void ipcRenderer.on(CHANNEL, (_event, message: string) => listener(message)),
  pathForFile: (file) => webUtils.getPathForFile(file as File),
};

contextBridge.exposeInMainWorld('trtscope', bridge);
