import { askAboutCompanions } from '../files/ask-about-companions.ts';
import { on } from '../host/client.ts';
import { RESUME_KEY } from '../host/resume-key.ts';
import { followCheck } from '../stores/check.ts';
import { followDocument } from '../stores/document.ts';
import { followJobs } from '../stores/jobs.ts';
import { followLog } from '../stores/log.ts';
import { followSelection } from '../stores/selection.ts';
import { followShapes } from '../stores/shapes.ts';
import { toast } from '../stores/toasts.ts';

/** Ties the stores to the host. It comes before the features, whose own listeners then find the stores up to date. */
export function followHost(): void {
  followDocument();
  followCheck();
  followShapes();
  followSelection();
  followLog();
  followJobs();
  askAboutCompanions();
  on('session.notice', ({ level, message }) => toast(level, message));
  on('document.changed', (state) => {
    const path = state.status === 'open' ? state.document.path : state.status === 'empty' ? '' : state.path;
    sessionStorage.setItem(RESUME_KEY, path);
    document.title = state.status === 'open' ? `${state.document.name} – trtscope` : 'trtscope';
  });
}
