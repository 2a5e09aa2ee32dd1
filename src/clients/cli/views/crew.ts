import { indent } from '../../../lib/text/clip.ts';
import type { Palette } from '../../../lib/text/palette.ts';
import { printable } from '../../../lib/text/printable.ts';
import { cost } from '../../../lib/text/quantities.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import type { Output } from '../../shared/client.ts';
import { describeStep, type GraphStep, railsOf } from '../../shared/graph.ts';
import { statePainter } from '../../shared/print.ts';
import { type Cell, renderTable } from './table.ts';

export function renderGraph(steps: GraphStep[], paint: Palette): string {
  const row = ({ step, before, after }: ReturnType<typeof railsOf<GraphStep>>[number]) => {
    const note = [
      step.state !== 'backlog' && step.state,
      describeStep(step),
      step.needs.length > 0 && `after ${step.needs.join(' and ')}`,
    ]
      .filter(Boolean)
      .join(', ');
    return `${paint.dim(before)}${statePainter(step.state, paint)(step.state === 'backlog' ? '○' : '●')}${paint.dim(after)}${step.id}${note && `  ${paint.dim(note)}`}`;
  };
  return railsOf(steps).map(row).join('\n');
}

export async function renderRoom(
  { name, pattern, members, steps, messages }: Output<'crew.room'>,
  paint: Palette,
): Promise<string> {
  const columns = ['ID', 'MEMBER', 'ENGINE', 'STATE', 'COST', { title: 'ASSIGNMENT', shrinksTo: 12 }];
  const rows = members.map((one): Cell[] => [
    one.id,
    [one.name, one.isLeader && '(leads)'].filter(Boolean).join(' '),
    one.engine ?? '',
    [one.state === 'backlog' ? 'idle' : one.state, statePainter(one.state, paint)],
    one.engine && one.state !== 'backlog' ? cost(one.spend) : '',
    one.assignment ?? '',
  ]);
  const said = messages.map(({ from, to, kind, text, isWaiting }) => {
    const route = paint.bold(oneLine(`${from} → ${to ?? 'all'}`));
    const note = paint.dim(`(${kind === 'person' ? 'message' : kind}${isWaiting ? ', not read yet' : ''})`);
    return `${route} ${note}\n${indent(printable(text).trim(), paint.dim('│ '))}`;
  });
  return [
    `${paint.bold(oneLine(name))} ${paint.dim(pattern)}`,
    renderGraph(steps, paint),
    rows.length > 0 && (await renderTable(columns, rows, paint.dim)),
    said.join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}
