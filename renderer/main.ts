/** Starts with only what it takes to draw a graph. React and the features, in `screen.tsx`, are nine tenths of the code. */
import './theme/base.css';
import { toFailure } from '../app/base/errors.ts';
import { followStage } from './graph/stage/follow-stage.ts';
import { connect } from './host/client.ts';
import { showFirstLook } from './shell/first-look.ts';
import { followHost } from './shell/start-session.ts';
import { followTheme } from './theme/theme.ts';

const root = document.getElementById('root')!;
let failure: string | null = null;
try {
  followTheme();
  followHost();
  followStage();
  connect();
  await showFirstLook(root);
} catch (error) {
  failure = toFailure(error).message;
}
import('./screen.tsx')
  .then(({ showScreen }) => showScreen(root, failure))
  .catch((error: unknown) => (root.textContent = `trtscope could not start. ${toFailure(error).message}`));
