import { create } from 'zustand';
import {
  findDeclaration,
  type Declaration,
  type Operator,
} from '../../../app/model/declarations/declaration.ts';
import { SHIPPED_DECLARATIONS } from '../../../app/model/declarations/shipped-declarations.ts';
import type { Installation } from '../../../app/runtime/tensorrt/installations/installation.ts';
import type { NodeView } from '../../../app/session/api/view.ts';
import type { CustomOpsState } from '../../../app/tasks/plugins/contract.ts';
import { call, on } from '../../host/client.ts';
import { documentPart } from '../../stores/document.ts';
import { onSession } from '../../stores/session.ts';
import { showError } from '../../stores/toasts.ts';
import { useTensorRT } from '../tensorrt/store.ts';
import type { DraftOutput } from './draft.ts';

export const useCustomOps = create<CustomOpsState>(() => ({ own: [], launched: [], libraries: [] }));

/** Forms being filled in, by `operatorKey`. They outlast the selection, so that one can look at other nodes. */
export const useDrafts = documentPart<{ drafts: ReadonlyMap<string, readonly DraftOutput[]> }>({
  drafts: new Map(),
});

export function followCustomOps(): void {
  on('customOps.changed', (state) => useCustomOps.setState(state));
  onSession(() => {
    call('customOps.state', {}).then((state) => useCustomOps.setState(state), showError);
  });
}

/** The window's TensorRT, and whether it is one that loads plugins. */
export function usePluginHost(): { installation: Installation | null; takesPlugins: boolean } {
  const installation = useTensorRT(({ toolchain }) => toolchain?.installation ?? null);
  return { installation, takesPlugins: installation?.product === 'tensorrt' };
}

export function operatorKey({ op, domain }: Operator): string {
  return JSON.stringify([domain ?? null, op]);
}

export function setDraft(key: string, outputs: readonly DraftOutput[] | null): void {
  const drafts = new Map(useDrafts.getState().drafts);
  if (outputs) drafts.set(key, outputs);
  else drafts.delete(key);
  useDrafts.setState({ drafts });
}

export type Origin = 'launched' | 'own' | 'shipped';

export const ORIGIN_LABELS: Readonly<Record<Origin, string>> = {
  launched: 'From the command line',
  own: 'Yours',
  shipped: 'Shipped',
};

/** The declaration in force for a node. */
export function useDeclaration(node: NodeView): { declaration: Declaration; origin: Origin } | null {
  const launched = useCustomOps((state) => state.launched);
  const own = useCustomOps((state) => state.own);
  const lists = { launched, own, shipped: SHIPPED_DECLARATIONS };
  for (const origin of ['launched', 'own', 'shipped'] as const) {
    const declaration = findDeclaration(lists[origin], { op: node.op, domain: node.domain ?? '' });
    if (declaration) return { declaration, origin };
  }
  return null;
}
