// A workflow's graph, for every surface.
import type { Output } from './client.ts';

export type GraphStep = Output<'workflows.list'>[number]['steps'][number];

/** Where a rail meets a step that needs it. It goes on if a later step needs it too. */
const GOING_ON = { left: '├', between: '┼', right: '┤' };
const ENDING = { left: '╰', between: '┴', right: '╯' };
const rule = (isDrawn: boolean) => (isDrawn ? '─' : ' ');

/** Each step stands one stage after the last that it needs. One in a cycle stands last. */
export function stagesOf<Step extends { id: string; needs: string[] }>(steps: Step[]): Step[][] {
  const stages: Step[][] = [];
  for (let rest = steps; rest.length > 0; rest = rest.filter((step) => !stages.at(-1)?.includes(step))) {
    const ready = rest.filter(({ needs }) => !rest.some(({ id }) => needs.includes(id)));
    stages.push(ready.length > 0 ? ready : rest);
  }
  return stages;
}

/** A row for each step, with a rail on its left from every step that it needs, as in a log of commits. */
export function railsOf<Step extends { id: string; needs: string[] }>(
  steps: Step[],
): { step: Step; before: string; after: string }[] {
  const order = stagesOf(steps).flat();
  let lanes: (string | undefined)[] = [];
  const rows = order.map((step, index) => {
    const isNeededLater = (id: string | undefined) =>
      order.slice(index + 1).some(({ needs }) => needs.includes(id ?? ''));
    const inputs = lanes.flatMap((id, lane) => (id && step.needs.includes(id) ? lane : []));
    const next = lanes.map((id) => (isNeededLater(id) ? id : undefined));
    const own = inputs.find((lane) => !next[lane]) ?? [...lanes, undefined].indexOf(undefined);
    const [left, right] = [Math.min(own, ...inputs), Math.max(own, ...inputs)];
    function jointAt(lane: number): string {
      const joints = next[lane] ? GOING_ON : ENDING;
      if (!inputs.includes(lane)) return lanes[lane] ? '│' : rule(left < lane && lane < right);
      if (lane === left) return joints.left;
      return lane === right ? joints.right : joints.between;
    }
    const cells = Array.from(
      { length: Math.max(lanes.length, own + 1) },
      (_, lane) => jointAt(lane) + rule(left <= lane && lane < right),
    );
    next[own] = isNeededLater(step.id) ? step.id : undefined;
    lanes = next;
    return { step, own, line: cells.join('') };
  });
  const width = Math.max(0, ...rows.map(({ line }) => line.length));
  return rows.map(({ step, own, line }) => ({
    step,
    before: line.slice(0, 2 * own),
    after: line.padEnd(width).slice(2 * own + 1),
  }));
}

export function describeStep({ kind, attempts }: GraphStep): string {
  return { run: 'a command', ask: 'asks you', prompt: attempts > 1 ? `${attempts} attempts` : '' }[kind];
}
