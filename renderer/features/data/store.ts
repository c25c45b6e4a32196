import type { DataChoice } from '../../../app/runtime/data/data-choice.ts';
import type { DataStatus } from '../../../app/session/api/data.ts';
import { call } from '../../host/client.ts';
import { documentPart, onModel, useDocument } from '../../stores/document.ts';
import { showError } from '../../stores/toasts.ts';

/** `status` is null until the session has answered. */
export const useData = documentPart<{ status: DataStatus | null }>({ status: null });

async function refresh(revision: number, signal?: AbortSignal): Promise<void> {
  useData.setState({ status: await call('data.status', { revision }, signal) });
}

export function followData(): void {
  onModel((model, signal) => model && refresh(model.revision, signal).catch(showError));
}

export async function chooseData(choice: DataChoice | null): Promise<void> {
  const revision = useDocument.getState().model?.revision ?? -1;
  await call('data.choose', { revision, choice });
  await refresh(revision);
}
