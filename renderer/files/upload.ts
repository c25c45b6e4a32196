import { call } from '../host/client.ts';

/** The most that `files.upload` takes at once. */
const PIECE_BYTES = 4 * 1024 * 1024;

function toBase64(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.addEventListener('load', () => resolve((reader.result as string).split(',')[1] ?? ''));
    reader.addEventListener('error', () => reject(reader.error));
    reader.readAsDataURL(blob);
  });
}

/** Copies files into one folder of the host, and returns their paths there. */
export async function uploadFiles(
  files: readonly File[],
  onProgress: (fraction: number) => void,
  signal: AbortSignal,
): Promise<string[]> {
  const batch = crypto.randomUUID();
  const total = files.reduce((bytes, file) => bytes + file.size, 0);
  const paths: string[] = [];
  let sent = 0;
  for (const [index, file] of files.entries()) {
    // An empty file is sent too, so that opening it can say that it is empty.
    for (let offset = 0; offset === 0 || offset < file.size; offset += PIECE_BYTES) {
      const piece = file.slice(offset, offset + PIECE_BYTES);
      const base64 = await toBase64(piece);
      paths[index] = await call('files.upload', { batch, name: file.name, offset, base64 }, signal);
      sent += piece.size;
      onProgress(sent / (total || 1));
    }
  }
  return paths;
}
