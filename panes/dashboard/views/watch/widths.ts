import { clamp } from '../../parts/navigation.ts';

/** No pane is narrower than this. */
export const READABLE = 30;
/** A pane gets a place on screen only if each could be this wide. */
const COMFORTABLE = 40;
/** A weight must stay above nothing, for its pane to grow with the window. */
const LIGHTEST = 0.001;

export function panesThatFit(total: number): number {
  return Math.max(1, Math.floor(total / COMFORTABLE));
}

/** Each pane gets a readable width, and the weights share out the rest. */
export function widthsFor(weights: number[], total: number): number[] {
  const spare = total - READABLE * weights.length;
  const edgeAfter = (count: number) =>
    READABLE * count + Math.round((spare * sum(weights.slice(0, count))) / sum(weights));
  return weights.map((_, index) => edgeAfter(index + 1) - edgeAfter(index));
}

/** The weights after the divider behind pane `index` has moved. Their sum stays, for the panes out of sight. */
export function moveDivider(weights: number[], total: number, index: number, columns: number): number[] {
  const extras = widthsFor(weights, total).map((width) => width - READABLE);
  const [left, right] = [extras[index], extras[index + 1]];
  if (left === undefined || right === undefined) return weights;
  const shift = clamp(columns, -left, right);
  extras.splice(index, 2, left + shift, right - shift);
  return extras.map((extra) => Math.max(LIGHTEST, (extra * sum(weights)) / sum(extras)));
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
