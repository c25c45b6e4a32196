// The product's own TypeScript, so that set-up finds and fetches TensorRT exactly as the app does.
// It needs node_modules, so whatever imports this is itself imported only once they are installed.
import { register } from 'tsx/esm/api';

const loader = register({ namespace: 'setup', tsconfig: false });

export const importProduct = (path) => loader.import(`../../app/${path}`, import.meta.url);

export const { cacheDir } = await importProduct('base/paths.ts');
