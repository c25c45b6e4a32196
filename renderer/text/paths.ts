/** The host may be Windows while the browser is not, so a path's own spelling tells its separators. */
function lastSeparator(path: string): number {
  const isWindows = /^([a-z]:|\\\\)/i.test(path);
  return Math.max(path.lastIndexOf('/'), isWindows ? path.lastIndexOf('\\') : -1);
}

export function baseName(path: string): string {
  return path.slice(lastSeparator(path) + 1);
}

/** With its closing separator; empty for a bare name. */
export function folderOf(path: string): string {
  return path.slice(0, lastSeparator(path) + 1);
}

/** `replaceExtension('/m/a.onnx', '.engine')` is `/m/a.engine`. */
export function replaceExtension(path: string, ending: string): string {
  return folderOf(path) + baseName(path).replace(/(?<=.)\.[^.]*$/, '') + ending;
}
