import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { devNull } from 'node:os';
import { RTX_PACKAGE } from '../../app/runtime/tensorrt/installations/rtx-package.ts';
import { scratchFile, scratchFolder } from './scratch.ts';

/** Makes pip look nowhere but in a folder with one small wheel, whose libraries are empty files. */
export function offlinePip(version: string): Record<string, string> {
  const [content, index] = [scratchFolder(), scratchFolder()];
  const name = `${RTX_PACKAGE.replaceAll('-', '_')}-${version}`;
  const files = {
    [`tensorrt_rtx_libs/libtensorrt_rtx.so.${version}`]: '',
    [`tensorrt_rtx_libs/libtensorrt_onnxparser_rtx.so.${version}`]: '',
    [`${name}.dist-info/METADATA`]: `Metadata-Version: 2.1\nName: ${RTX_PACKAGE}\nVersion: ${version}\n`,
    [`${name}.dist-info/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    [`${name}.dist-info/RECORD`]: '',
  };
  for (const [path, text] of Object.entries(files)) scratchFile(path, text, content);
  const zip = [
    '-m',
    'zipfile',
    '-c',
    `${index}/${name}-py3-none-any.whl`,
    'tensorrt_rtx_libs',
    `${name}.dist-info`,
  ];
  execFileSync('python3', zip, { cwd: content });
  return { PIP_NO_INDEX: '1', PIP_FIND_LINKS: index };
}

/** An index that answers every request with `status`, except that it may list one `wheel`. */
export async function failingIndex(status: number, wheel?: string) {
  const server = createServer(({ url }, response) => {
    if (!wheel || url.endsWith('.whl')) response.writeHead(status).end();
    else response.writeHead(200, { 'Content-Type': 'text/html' }).end(`<a href="/${wheel}">${wheel}</a>`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const env = {
    PIP_CONFIG_FILE: devNull,
    PIP_INDEX_URL: `http://user:secret@127.0.0.1:${server.address().port}/simple`,
    PIP_EXTRA_INDEX_URL: '',
    PIP_RETRIES: '0',
    no_proxy: '127.0.0.1',
  };
  return { env, close: () => server.close() };
}
