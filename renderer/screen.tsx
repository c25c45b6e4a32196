import './theme/base.css';
import { Bug } from 'lucide-react';
import { createRoot } from 'react-dom/client';
import { toFailure } from '../app/base/errors.ts';
import { listenForShortcuts } from './commands/keyboard.ts';
import { EmptyState } from './components/empty-state.tsx';
import { ErrorBoundary } from './components/error-boundary.tsx';
import { customOpsFeature } from './features/custom-ops/index.tsx';
import { dataFeature } from './features/data/index.tsx';
import { diffFeature } from './features/diff/index.tsx';
import { exportFeature } from './features/export/index.tsx';
import { extractFeature } from './features/extract/index.tsx';
import { fixFeature } from './features/fix/index.tsx';
import { precisionFeature } from './features/precision/index.tsx';
import { installFeatures } from './features/registry.ts';
import { shapesFeature } from './features/shapes/index.tsx';
import { tensorrtFeature } from './features/tensorrt/index.tsx';
import { valuesFeature } from './features/values/index.tsx';
import { graphFeature } from './graph/index.tsx';
import { connect } from './host/client.ts';
import { panelsFeature } from './panels/index.tsx';
import { App } from './shell/app.tsx';
import { shellFeature } from './shell/shell-feature.tsx';
import { followHost } from './shell/start-session.ts';
import { followTheme } from './theme/theme.ts';

const features = [
  panelsFeature,
  graphFeature,
  fixFeature,
  shapesFeature,
  valuesFeature,
  precisionFeature,
  dataFeature,
  diffFeature,
  tensorrtFeature,
  customOpsFeature,
  extractFeature,
  exportFeature,
];

const root = createRoot(document.getElementById('root')!);
try {
  followTheme();
  followHost();
  installFeatures([...features, shellFeature(features)]);
  listenForShortcuts();
  connect();
  root.render(
    <ErrorBoundary subject="The window">
      <App />
    </ErrorBoundary>,
  );
} catch (error) {
  root.render(
    <EmptyState icon={Bug} tone="error" title="trtscope could not start">
      {toFailure(error).message}
    </EmptyState>,
  );
}
