import { Hammer } from 'lucide-react';
import { libraryName } from '../../app/runtime/tensorrt/installations/installation.ts';
import { runCommand } from '../commands/registry.ts';
import { Button } from '../components/button.tsx';
import { Spinner } from '../components/progress.tsx';
import { STATUS_LOOKS } from '../components/status.tsx';
import { useConnection } from '../host/client.ts';
import { useCheck } from '../stores/check.ts';
import { showPanel } from '../stores/panels.ts';
import { buildSummary, parseSummary, type StageSummary } from '../text/verdict.ts';
import styles from './header.module.css';

/** "Parses" and "builds" are two answers, and neither stands in for the other. */
export function Verdict() {
  const result = useCheck((check) => check.result);
  const progress = useCheck((check) => check.progress);
  const isConnected = useConnection(({ status }) => status === 'connected');
  if (!isConnected) return null;

  const parse = parseSummary(result);
  const build = buildSummary(result, progress);
  const isBusy = parse.running || build.running;
  const product = result?.tensorrt ? libraryName(result.tensorrt) : '';
  const wasTried = build.running || (result !== null && result.build.outcome !== 'not-tried');
  // Beside "Blocked", only a further failure is news. Problems says how the rest of the model fared.
  const showsBuild =
    build.running ||
    result?.build.outcome === 'blocked' ||
    (!parse.running && result?.parse.outcome === 'parses');
  return (
    <div className={styles.verdict}>
      <div role="status" aria-label="Verdict" aria-busy={isBusy} className={styles.verdict}>
        <Chip summary={parse} product={product} />
        {showsBuild && <Chip summary={build} product={product} />}
      </div>
      {result && isBusy && (
        <Button size="small" variant="ghost" onClick={() => runCommand('check.cancel')}>
          Cancel
        </Button>
      )}
      {product && !isBusy && !wasTried && (
        <Button size="small" variant="ghost" icon={Hammer} onClick={() => runCommand('check.tryBuild')}>
          Try a build
        </Button>
      )}
    </div>
  );
}

function Chip({ summary, product }: { readonly summary: StageSummary; readonly product: string }) {
  const { status, running, headline, extent, reason } = summary;
  const { tone, icon: Icon } = STATUS_LOOKS[status];
  return (
    <button
      type="button"
      data-tone={tone}
      className={styles.chip}
      title={[headline, extent, product, reason].filter(Boolean).join('\n')}
      onClick={() => showPanel('side', 'problems')}
    >
      {running ? <Spinner /> : <Icon size={14} aria-hidden />}
      <strong>{headline}</strong> {extent && <span className="truncate">{extent}</span>}
    </button>
  );
}
