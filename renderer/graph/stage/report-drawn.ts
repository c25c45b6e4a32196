import type { ModelGraph } from '../../../app/session/api/view.ts';
import { call } from '../../host/client.ts';
import { onModel } from '../../stores/document.ts';
import { useStage } from './stage.ts';

/** Lets the session start the check and the rest of its own work. It does so by itself if this does not reach it. */
export function reportDrawn({ revision }: ModelGraph): void {
  call('view.drawn', { revision }).catch(() => {});
}

/** A hidden tab draws nothing, and nor does a layout that has failed. The verdict must not wait for either. */
export function reportWhatIsNotDrawn(): void {
  onModel((model, signal) => {
    if (!model) return;
    const reportIfHidden = () => document.hidden && reportDrawn(model.graph);
    reportIfHidden();
    document.addEventListener('visibilitychange', reportIfHidden, { signal });
    const stop = useStage.subscribe(
      ({ failure }, before) => failure && !before.failure && reportDrawn(model.graph),
    );
    signal.addEventListener('abort', stop);
  });
}
