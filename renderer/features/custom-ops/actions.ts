/** What the node's section, the dialogs and the menu can each ask for. */
import { declareSameOperator, type Declaration } from '../../../app/model/declarations/declaration.ts';
import { confirm } from '../../components/dialog.tsx';
import { chooseFile, chooseFolder } from '../../files/choose-file.tsx';
import { call } from '../../host/client.ts';
import { showError, toast } from '../../stores/toasts.ts';
import { formatCount } from '../../text/format.ts';
import { baseName } from '../../text/paths.ts';
import { useCustomOps } from './store.ts';

export async function importDeclarations(): Promise<void> {
  const path = await chooseFile({ mode: 'open', title: 'Import declarations', extensions: ['json'] });
  if (path === null) return;
  const declarations = await call('customOps.readFile', { path });
  const replaced = useCustomOps.getState().own.filter((own) => {
    const incoming = declarations.find((other) => declareSameOperator(own, other));
    return incoming && JSON.stringify(incoming) !== JSON.stringify(own);
  });
  if (replaced.length > 0) {
    const message = `${baseName(path)} declares ${replaced.map(({ op }) => op).join(', ')} differently from you.`;
    if (!(await confirm({ title: 'Replace your declarations?', message, action: 'Replace', danger: true })))
      return;
  }
  await call('customOps.declare', { declarations });
  toast('success', `Imported ${formatCount(declarations.length, 'declaration')} from ${baseName(path)}.`);
}

export async function saveDeclarations(): Promise<void> {
  const path = await chooseFile({
    mode: 'save',
    title: 'Save declarations',
    extensions: ['json'],
    defaultPath: 'ops.json',
  });
  if (path === null) return;
  await call('customOps.saveFile', { path });
  toast('success', `Saved ${baseName(path)}. The command line takes it with --ops.`);
}

export async function forgetDeclaration(declaration: Declaration): Promise<void> {
  await call('customOps.forget', { op: declaration.op, domain: declaration.domain });
  const undo = () => void call('customOps.declare', { declarations: [declaration] }).catch(showError);
  toast('info', `Removed the declaration of ${declaration.op}.`, { label: 'Undo', run: undo });
}

export async function generateProject(declaration: Declaration): Promise<void> {
  const parent = await chooseFolder(`Where to put the plugin project for ${declaration.op}`);
  if (parent === null) return;
  const folder = await call('customOps.generate', { declaration, parent });
  toast('success', `Wrote ${folder}. Its kernel goes in kernel.cu.`);
}
