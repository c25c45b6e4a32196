import { Cpu } from 'lucide-react';
import { useId, useMemo, useState } from 'react';
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import type { EngineLayer } from '../../../app/runtime/tensorrt/engine/engine.ts';
import { formatMilliseconds } from '../../../app/tasks/run/run-text.ts';
import { Button, LinkButton } from '../../components/button.tsx';
import { EmptyState } from '../../components/empty-state.tsx';
import { Properties, Section } from '../../components/layout.tsx';
import { Badge } from '../../components/status.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { VirtualList } from '../../components/virtual-list.tsx';
import { PanelTools } from '../../shell/panel-tools.tsx';
import { nodeName, type ModelView } from '../../stores/model-view.ts';
import { select } from '../../stores/selection.ts';
import { formatCount } from '../../text/format.ts';
import styles from './export.module.css';
import { OVERHEADS, slowestFirst, totalTime } from './layer-marks.ts';
import { hideLayerOverlay, showLayerOverlay, useLayers, useLayerView } from './layer-overlay.ts';
import { reopenResult } from './open-export.tsx';
import { useBuilt } from './store.ts';

const ROW_HEIGHT = 26;
const VIEWS = [
  { id: 'verdict', label: 'Verdict' },
  { id: 'time', label: 'Time' },
  { id: 'precision', label: 'Precision' },
  { id: 'fusion', label: 'Fusion' },
  { id: 'overhead', label: 'Overhead' },
] as const;

function selectLayer({ name, nodes }: EngineLayer): void {
  if (nodes.length)
    select(nodes.length === 1 ? { kind: 'node', id: nodes[0]! } : { kind: 'group', title: name, nodes });
}

function ResultButton() {
  return (
    <Button size="small" onClick={reopenResult}>
      Show the export
    </Button>
  );
}

export function EnginePanel({ model }: { readonly model: ModelView }) {
  const layers = useLayers();
  const built = useBuilt();
  const run = built?.revision === model.revision ? built.run : null;
  if (layers) return <LayerList key={layers.length} model={model} layers={layers} />;
  return (
    <EmptyState
      icon={Cpu}
      title={
        run?.status === 'ran' ? 'The engine that ran is of a piece' : 'No engine of this model has been run'
      }
      actions={run && <ResultButton />}
    >
      {run && run.status !== 'ran'
        ? run.reason
        : 'Export one on a machine whose GPU can load it, and its layers appear here with their time, precision and fused nodes.'}
    </EmptyState>
  );
}

function LayerList({
  model,
  layers,
}: {
  readonly model: ModelView;
  readonly layers: readonly EngineLayer[];
}) {
  const view = useLayerView();
  const overheads = useMemo(() => layers.filter(({ overhead }) => overhead), [layers]);
  const listed = view === 'overhead' ? overheads : layers;
  const sorted = useMemo(() => slowestFirst(listed), [listed]);
  const [active, setActive] = useState<EngineLayer | null>(null);
  const total = totalTime(layers) || 1;
  const isDetailed = layers.some((layer) => layer.type !== null);
  const choose = (index: number) => {
    setActive(sorted[index]!);
    selectLayer(sorted[index]!);
  };
  return (
    <>
      <PanelTools>
        <span className="muted truncate">
          {formatCount(layers.length, 'layer')}
          {overheads.length > 0 &&
            `, of which ${formatCount(overheads.length, 'only converts', 'only convert')} (${Math.round((100 * totalTime(overheads)) / total)}% of the time)`}
          {isDetailed ? '' : '. Export with “Keep layer details” for their precision and nodes'}
        </span>
        <Tabs
          label="Colour the graph by"
          tabs={VIEWS}
          value={view ?? 'verdict'}
          onChange={(id) => (id === 'verdict' ? hideLayerOverlay() : showLayerOverlay(id))}
        />
        <ResultButton />
      </PanelTools>
      <VirtualList
        id={useId()}
        label="Layers, slowest first"
        count={sorted.length}
        rowHeight={ROW_HEIGHT}
        active={active ? sorted.indexOf(active) : -1}
        onActive={choose}
      >
        {(index) => {
          const { name, precision, nodes, milliseconds, overhead } = sorted[index]!;
          const share = (milliseconds ?? 0) / total;
          return (
            <div className={styles.layer}>
              <span className={styles.figure}>
                {milliseconds === null ? '' : formatMilliseconds(milliseconds)}
              </span>
              <span className={styles.figure}>{(share * 100).toFixed(1)}%</span>
              <span className={styles.share}>
                <span style={{ width: `${(100 * (milliseconds ?? 0)) / (sorted[0]!.milliseconds || 1)}%` }} />
              </span>
              <span>{precision}</span>
              <span className="truncate">
                {overhead && (
                  <>
                    <Badge tone="info" title={OVERHEADS[overhead].meaning}>
                      {OVERHEADS[overhead].label}
                    </Badge>
                    {overhead === 'reformat' && nodes.length > 0 ? ' for ' : ' '}
                  </>
                )}
                {nodes.map((id) => model.graph.nodes[id]!.op).join(' + ') || (
                  <span className="muted">No ONNX node named</span>
                )}
              </span>
              <span className="mono muted truncate" title={name}>
                {nodes.length ? nodeName(model.graph, nodes[0]!) : name}
              </span>
            </div>
          );
        }}
      </VirtualList>
    </>
  );
}

const MOST_LAYERS = 4;

export function EngineSection({ node }: { readonly node: NodeId }) {
  const layers = useLayers();
  if (!layers?.some((layer) => layer.type !== null)) return null;
  const own = slowestFirst(layers.filter(({ nodes }) => nodes.includes(node)));
  return (
    <Section title="In the engine" aside={own.length > 1 && formatCount(own.length, 'layer')}>
      {own.length === 0 && (
        <p className="muted">
          No layer names this node. TensorRT may have folded it away, or merged it without saying so.
        </p>
      )}
      {own.slice(0, MOST_LAYERS).map((layer, index) => (
        <Properties
          key={index}
          rows={[
            ['Layer', <code key="name">{layer.name}</code>],
            layer.overhead
              ? [OVERHEADS[layer.overhead].label, OVERHEADS[layer.overhead].meaning]
              : ['Precision', layer.precision],
            ['Time', layer.milliseconds !== null && formatMilliseconds(layer.milliseconds)],
            [
              'Fused with',
              !layer.overhead && layer.nodes.length > 1 && (
                <LinkButton key="fused" onClick={() => selectLayer(layer)}>
                  {formatCount(layer.nodes.length - 1, 'other node')}
                </LinkButton>
              ),
            ],
          ]}
        />
      ))}
    </Section>
  );
}
