/** A measure of every tensor in the order of computation, on a scale of powers of ten. */
import { useCallback, useMemo, useState, type MouseEvent } from 'react';
import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import { Row } from '../../components/layout.tsx';
import { rowAfterKey } from '../../components/virtual-list.tsx';
import { Name } from '../../panels/node-list.tsx';
import { nodeName, type ModelView } from '../../stores/model-view.ts';
import { selectNode, selectTensor, useSelection } from '../../stores/selection.ts';
import type { Measure } from './measures.ts';
import { pointerShare, useCanvas, type Paint } from './use-canvas.ts';
import styles from './values.module.css';

interface Point {
  readonly tensor: TensorId;
  readonly figure: number;
}

type Powers = readonly [low: number, high: number];

const HEIGHT = 96;
const TICK_GAP = 15;
/** The strip at the top, which only what is infinite reaches. */
const HEADROOM = 10;
/** A bar is at least this many pixels wide, and then stands for the worst of its tensors. */
const BAR_WIDTH = 2;

/** The position of the worst point under each bar. */
function barsOf(points: readonly Point[], width: number): number[] {
  const count = Math.min(points.length, Math.floor(width / BAR_WIDTH));
  const bars: number[] = [];
  points.forEach(({ figure }, at) => {
    const bar = Math.floor((at * count) / points.length);
    if (bars[bar] === undefined || figure > points[bars[bar]]!.figure) bars[bar] = at;
  });
  return bars;
}

/** The powers of ten that the plot spans. */
function powersOf(points: readonly Point[], { span: [lowest, highest], limit }: Measure): Powers {
  const peak = points.reduce(
    (most, { figure }) => (figure < Infinity ? Math.max(most, figure) : most),
    2 * limit.figure,
  );
  return [Math.round(Math.log10(lowest)), Math.ceil(Math.log10(Math.min(peak, highest)))];
}

/** From the top of the plot. */
function yOf(figure: number, [low, high]: Powers): number {
  const share = Math.min(Math.max((Math.log10(figure) - low) / (high - low), 0), 1);
  return figure === Infinity ? 0 : Math.round((HEIGHT - 1) * (1 - share) + HEADROOM * share);
}

/** The limit, and some powers of ten that keep clear of it. */
function ticksOf(limit: number, powers: Powers): number[] {
  const ticks = [limit];
  for (let power = powers[1]; power > powers[0]; power--) {
    const y = yOf(10 ** power, powers);
    if (ticks.every((tick) => Math.abs(yOf(tick, powers) - y) >= TICK_GAP)) ticks.push(10 ** power);
  }
  return ticks;
}

function paintPlot(
  points: readonly Point[],
  measure: Measure,
  powers: Powers,
  ...[pen, width, , palette]: Parameters<Paint>
) {
  const bars = barsOf(points, width).map((at) => points[at]!);
  const step = width / bars.length;
  bars.forEach(({ tensor, figure }, bar) => {
    const { color } = measure.bands[measure.bandOf(tensor, figure)]!;
    const [left, y] = [Math.round(bar * step), yOf(figure, powers)];
    const across = Math.round((bar + 1) * step) - left - Number(step > 4);
    pen.fillStyle = palette.color(color, 0.55);
    pen.fillRect(left, y, across, HEIGHT);
    pen.fillStyle = palette.color(color);
    pen.fillRect(left, y, across, 2);
  });
  pen.fillStyle = palette.color('var(--text)');
  for (let x = 0; x < width; x += 5) pen.fillRect(x, yOf(measure.limit.figure, powers), 3, 1);
}

interface PlotProps {
  readonly model: ModelView;
  readonly order: readonly TensorId[];
  readonly measure: Measure;
}

export function DepthPlot({ model: { graph, producers }, order, measure }: PlotProps) {
  const points = useMemo(
    () =>
      order
        .map((tensor) => ({ tensor, figure: measure.of(tensor) }))
        .filter((point): point is Point => point.figure !== null),
    [order, measure],
  );
  const powers = useMemo(() => powersOf(points, measure), [points, measure]);
  const canvas = useCanvas(
    useCallback<Paint>((...args) => paintPlot(points, measure, powers, ...args), [points, measure, powers]),
  );
  const selection = useSelection((state) => state.selection);
  const [chosen, setChosen] = useState(-1);
  const selected = useMemo(() => {
    const isSelected = ({ tensor }: Point) =>
      selection?.kind === 'node'
        ? producers[tensor] === selection.id
        : selection?.kind === 'tensor' && tensor === selection.id;
    // A node may have several points.
    return points[chosen] && isSelected(points[chosen]) ? chosen : points.findIndex(isSelected);
  }, [points, producers, selection, chosen]);
  const [hovered, setHovered] = useState(-1);

  const under = (event: MouseEvent) => {
    const bars = barsOf(points, event.currentTarget.clientWidth);
    return bars[Math.floor(pointerShare(event).x * bars.length)] ?? -1;
  };
  const goTo = (at: number) => {
    const tensor = points[at]?.tensor;
    if (tensor === undefined) return;
    setChosen(at);
    if (producers[tensor]! < 0) selectTensor(tensor);
    else selectNode(producers[tensor]!);
  };
  const nameOf = ({ tensor }: Point) =>
    producers[tensor]! < 0 ? graph.tensors[tensor]!.name : nodeName(graph, producers[tensor]!);
  const at = hovered < 0 ? selected : hovered;
  const told = points[at];

  return (
    <div className={styles.chart}>
      <div className={styles.ticks}>
        {ticksOf(measure.limit.figure, powers).map((figure, tick) => (
          <span
            key={figure}
            title={tick ? undefined : measure.limit.label}
            style={{ translate: `0 ${yOf(figure, powers)}px` }}
          >
            {measure.format(figure)}
          </span>
        ))}
      </div>
      <div
        role="slider"
        tabIndex={0}
        aria-label={`${measure.title} along the depth`}
        aria-valuemin={0}
        aria-valuemax={Math.max(points.length - 1, 0)}
        aria-valuenow={Math.max(selected, 0)}
        aria-valuetext={told && `${nameOf(told)}: ${measure.format(told.figure)}`}
        className={styles.plot}
        style={{ height: HEIGHT }}
        onMouseMove={(event) => setHovered(under(event))}
        onMouseLeave={() => setHovered(-1)}
        onClick={(event) => goTo(under(event))}
        onKeyDown={(event) => {
          const sideways = { ArrowLeft: selected - 1, ArrowRight: selected + 1 }[event.key];
          goTo(sideways ?? rowAfterKey(event, selected, points.length) ?? -1);
        }}
      >
        <canvas ref={canvas} />
        {told && (
          <span className={styles.cursor} style={{ left: `${(100 * (at + 0.5)) / points.length}%` }} />
        )}
      </div>
      <Row className={styles.readout}>
        {told ? <Name>{nameOf(told)}</Name> : <span>From the inputs</span>}
        {told ? <strong>{measure.format(told.figure)}</strong> : <span>to the outputs</span>}
      </Row>
    </div>
  );
}
