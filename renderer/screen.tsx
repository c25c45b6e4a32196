import { Bug } from 'lucide-react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import { listenForShortcuts } from './commands/keyboard.ts';
import { EmptyState } from './components/empty-state.tsx';
import { ErrorBoundary } from './components/error-boundary.tsx';
import { customOpsFeature } from './features/custom-ops/index.tsx';
import { exportFeature } from './features/export/index.tsx';
import { extractFeature } from './features/extract/index.tsx';
import { fixFeature } from './features/fix/index.tsx';
import { installFeatures } from './features/registry.ts';
import { shapesFeature } from './features/shapes/index.tsx';
import { tensorrtFeature } from './features/tensorrt/index.tsx';
import { graphFeature } from './graph/index.tsx';
import { panelsFeature } from './panels/index.tsx';
import { App } from './shell/app.tsx';
import { shellFeature } from './shell/shell-feature.tsx';

const features = [
  panelsFeature,
  graphFeature,
  fixFeature,
  shapesFeature,
  tensorrtFeature,
  customOpsFeature,
  extractFeature,
  exportFeature,
];

/** Takes the place of the first look within one task, so that no frame is without the graph. */
export function showScreen(element: HTMLElement, startFailure: string | null): void {
  document.querySelector<HTMLLinkElement>('link[rel=icon]')!.href = 'icon.svg';
  const root = createRoot(element);
  if (startFailure !== null) {
    return root.render(
      <EmptyState icon={Bug} tone="error" title="trtscope could not start">
        {startFailure}
      </EmptyState>,
    );
  }
  installFeatures([...features, shellFeature(features)]);
  listenForShortcuts();
  flushSync(() =>
    root.render(
      <ErrorBoundary subject="The window">
        <App />
      </ErrorBoundary>,
    ),
  );
}
