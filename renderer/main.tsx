import './theme/base.css';
import { createRoot } from 'react-dom/client';
import { listenForShortcuts } from './commands/keyboard.ts';
import { ErrorBoundary } from './components/error-boundary.tsx';
import { customOpsFeature } from './features/custom-ops/index.tsx';
import { exportFeature } from './features/export/index.tsx';
import { extractFeature } from './features/extract/index.tsx';
import { fixFeature } from './features/fix/index.tsx';
import { installFeatures } from './features/registry.ts';
import { shapesFeature } from './features/shapes/index.tsx';
import { tensorrtFeature } from './features/tensorrt/index.tsx';
import { graphFeature } from './graph/index.tsx';
import { connect } from './host/client.ts';
import { App } from './shell/app.tsx';
import { followHost } from './shell/start-session.ts';
import { followTheme } from './theme/theme.ts';

followTheme();
followHost();
installFeatures([
  graphFeature,
  tensorrtFeature,
  fixFeature,
  shapesFeature,
  customOpsFeature,
  extractFeature,
  exportFeature,
]);
listenForShortcuts();
connect();

createRoot(document.getElementById('root')!).render(
  <ErrorBoundary subject="The window">
    <App />
  </ErrorBoundary>,
);
