/** Where the chart's marks go. Positions are shares of the plot, from its left and from its bottom. */
import type { CandidateView } from '../../../app/session/api/precision.ts';
import { PRECISION_NAMES } from '../../../app/tasks/quantize/result/contract.ts';

export interface Tick {
  readonly value: number;
  readonly at: number;
}

export interface Point {
  readonly candidate: CandidateView;
  readonly label: string;
  readonly x: number;
  readonly y: number;
  /** Its label, moved along the vertical until it covers nothing. */
  readonly labelY: number;
  readonly labelsLeft: boolean;
}

export interface ChartLayout {
  readonly points: readonly Point[];
  readonly errorTicks: readonly Tick[];
  readonly costTicks: readonly Tick[];
  readonly budgetAt: number;
}

/** No error at all has a row of its own under the logarithmic scale. */
const ZERO_AT = 0.06;
const [LOWEST_AT, HIGHEST_AT] = [0.22, 0.94];
const MOST_DECADES = 5;
/** In the narrowest panel. A label starts with a gap, which is as wide as two letters. */
const LABEL_HEIGHT = 0.09;
const LETTER_WIDTH = 0.03;

export function costOf({ milliseconds, weightBytes }: CandidateView, bySpeed: boolean): number | null {
  return bySpeed ? milliseconds : weightBytes;
}

function errorScale(errors: readonly number[], budget: number) {
  const logs = [...errors.filter((error) => error > 0), budget / 5].map(Math.log10);
  // An error of 100% is as useless as any greater one, so those share the top.
  const high = Math.max(Math.log10(3 * budget), Math.min(Math.max(...logs), 0));
  const low = Math.min(Math.max(Math.min(...logs), high - MOST_DECADES), Math.log10(budget / 5));
  const place = (error: number) => {
    if (error === 0) return ZERO_AT;
    const share = Math.min(Math.max((Math.log10(error) - low) / (high - low), 0), 1);
    return LOWEST_AT + share * (HIGHEST_AT - LOWEST_AT);
  };
  const length = Math.floor(high) - Math.ceil(low) + 1;
  const powers = Array.from({ length }, (_, at) => 10 ** (Math.ceil(low) + at));
  // The budget has a label of its own on the axis.
  const others = [0, ...powers].filter((value) => Math.abs(place(value) - place(budget)) > LABEL_HEIGHT);
  return { place, ticks: others.map((value) => ({ value, at: place(value) })) };
}

/** From zero, so that twice as far means twice as slow. */
function costScale(costs: readonly number[]) {
  const end = 1.12 * Math.max(...costs) || 4;
  const power = 10 ** Math.floor(Math.log10(end / 4));
  const step = [1, 2, 2.5, 5, 10].map((times) => times * power).find((each) => end / each <= 4)!;
  const values = Array.from({ length: Math.floor((0.93 * end) / step) + 1 }, (_, at) => at * step);
  return { place: (cost: number) => cost / end, ticks: values.map((value) => ({ value, at: value / end })) };
}

function withLabels(marks: readonly Omit<Point, 'labelY' | 'labelsLeft'>[], budgetAt: number): Point[] {
  const boxOf = ({ x, label, labelY, labelsLeft }: Point) => {
    const [near, far] = [LETTER_WIDTH, LETTER_WIDTH * (label.length + 2)];
    return labelsLeft
      ? { left: x - far, right: x - near, y: labelY }
      : { left: x + near, right: x + far, y: labelY };
  };
  const taken = marks.map(({ x, y }) => ({ left: x - LETTER_WIDTH, right: x + LETTER_WIDTH, y }));
  return marks.map((mark) => {
    const tries = [0, -0.5, 0.5, -1, 1, -2, 2, -3, 3]
      .flatMap((steps) =>
        [false, true].map((labelsLeft) => ({
          ...mark,
          labelY: mark.y + steps * 1.01 * LABEL_HEIGHT,
          labelsLeft,
        })),
      )
      .filter(
        (point) =>
          boxOf(point).left >= -LETTER_WIDTH &&
          boxOf(point).right <= 1 &&
          point.labelY > 0.04 &&
          point.labelY < 0.96,
      );
    const isFree = (point: Point) => {
      const { left, right, y } = boxOf(point);
      // Across the budget, it would tell the wrong verdict.
      if (y > budgetAt !== mark.y > budgetAt) return false;
      return taken.every(
        (other) => other.left >= right || other.right <= left || Math.abs(other.y - y) >= LABEL_HEIGHT,
      );
    };
    const point = tries.find(isFree) ?? tries[0]!;
    taken.push(boxOf(point));
    return point;
  });
}

/** A candidate whose error or cost is unknown has no point. */
export function layOutChart(
  candidates: readonly CandidateView[],
  budget: number,
  bySpeed: boolean,
): ChartLayout {
  const known = candidates.flatMap((candidate) => {
    const [cost, { error }] = [costOf(candidate, bySpeed), candidate];
    return cost === null || error === null ? [] : { candidate, cost, error };
  });
  const errors = errorScale(
    known.map(({ error }) => error),
    budget,
  );
  const costs = costScale([0, ...known.map(({ cost }) => cost)]);
  const marks = known.map(({ candidate, cost, error }) => ({
    candidate,
    label: PRECISION_NAMES[candidate.precision].replace(' weights', '-W'),
    x: costs.place(cost),
    y: errors.place(error),
  }));
  return {
    points: withLabels(marks, errors.place(budget)),
    errorTicks: errors.ticks,
    costTicks: costs.ticks,
    budgetAt: errors.place(budget),
  };
}
