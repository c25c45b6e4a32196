import { Row } from '../components/layout.tsx';
import { ProgressBar } from '../components/progress.tsx';
import { useCheck } from '../stores/check.ts';
import type { ModelView } from '../stores/model-view.ts';
import { formatBytes, formatCount } from '../text/format.ts';

export function CheckProgress() {
  const progress = useCheck((check) => check.progress);
  return (
    progress && (
      <Row>
        <span className="truncate">{progress.text}</span>
        <div style={{ flex: '0 0 90px', width: 90 }}>
          <ProgressBar label="Progress of the check" value={progress.fraction} />
        </div>
      </Row>
    )
  );
}

export function ModelSize({ model }: { readonly model: ModelView }) {
  return (
    <span>
      {formatCount(model.graph.nodes.length, 'node')} · {formatBytes(model.document.bytes)}
    </span>
  );
}
