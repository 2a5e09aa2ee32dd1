import { basename } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { ROUTINE_KINDS } from '../../../automation/routines/kinds.ts';
import { indent } from '../../../lib/text/clip.ts';
import { printable } from '../../../lib/text/printable.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import type { Input, Output } from '../../shared/client.ts';
import { describeActions, describeRoutine, timeIn } from '../../shared/phrases.ts';
import { addFieldOptions, forceOption, withUnset } from '../job-options.ts';
import { addCommand, type CliCommand, type Session, subcommandsOf } from '../session.ts';
import { printTable } from '../views/table.ts';

type Settings = Omit<Input<'routines.add'>, 'name' | 'folder'>;
type Firing = Output<'routines.run'>;

const LOCAL_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
const here = (name: string) => ({ folder: process.cwd(), name });

export function define(program: Command): void {
  const routine = addCommand(program, 'routine', 'put agents on a schedule', 'routine ls');
  const sub = subcommandsOf(routine);
  const add = sub(
    'add <name>',
    'add a routine to the project of this folder, or outside any a general one',
    'add deps --cron "0 9 * * 1" --kind task --prompt "Update the dependencies"',
    'add pm --cron "0 */4 * * *" --kind manager --max-starts 3',
  ).addOption(new Option('--kind <kind>', 'what it does').choices(ROUTINE_KINDS).makeOptionMandatory());
  addSettings(add).handle((session, name: string, settings: Settings) =>
    tell(session, session.call('routines.add', { ...here(name), ...settings })),
  );
  addSettings(sub('edit <name>', 'change a routine; with no option, show it', 'edit deps --cron "0 8 * * 1"'), true)
    .option('--no-catch-up', 'skip a missed time')
    .option('--new-thread', 'leave its standing thread for a fresh one')
    .handle((session, name: string, settings: Settings) =>
      tell(
        session,
        session.call('routines.edit', {
          ...here(name),
          ...withUnset(settings),
          ...(settings.agent === 'none' && { agent: null }),
          ...(settings.engine === 'none' && { engine: null }),
        }),
      ),
    );
  sub('ls', 'list the routines', 'ls').option('-a, --all', 'those of every project').handle(list);
  sub('run <name>', 'fire it now', 'run deps').handle(run);
  for (const [verb, description] of Object.entries({
    pause: 'stop it from firing',
    resume: 'let it go on from its next time',
  })) {
    sub(`${verb} <name>`, description, `${verb} deps`).handle((session, name: string) =>
      tell(session, session.call('routines.pause', { ...here(name), isPaused: verb === 'pause' })),
    );
  }
  sub('history <name>', 'show each firing, with its report and its actions', 'history pm')
    .option('-n, --limit <count>', 'how many (default: 20)', parseNumber)
    .handle(history);
  sub('rm <name>', 'remove it and its history; its jobs and threads stay', 'rm deps').handle(remove);
}

function addSettings(command: CliCommand, isEdit = false): CliCommand {
  return addFieldOptions(
    command
      .option('--cron <line>', 'minute, hour, day, month and weekday')
      .option('--zone <name>', "such as Europe/Berlin (default: this machine's)")
      .option('--prompt <text>', 'what it should do')
      .option('--url <address>', "a watch's page (default: the first in the prompt)")
      .option('--catch-up', 'after sleep, make up for a missed time once')
      .option('--ask-minutes <minutes>', 'let it ask you, and wait this long (default: refuse at once)', parseNumber)
      .option('--max-starts <count>', 'how many jobs a manager may start in a pass (default: 2)', parseNumber)
      .option('--agent <name>', `one of: muxcrew agent ls${isEdit ? '; or "none"' : ''}`)
      .addOption(forceOption()),
    'agent',
    { isEdit },
  );
}

function parseNumber(typed: string): number {
  if (/^\d+(\.\d+)?$/.test(typed)) return Number(typed);
  throw new InvalidArgumentError('Give a number, like 5.');
}

async function tell(session: Session, saving: Promise<Output<'routines.add'>>): Promise<void> {
  const routine = await saving;
  await session.print(
    routine,
    () =>
      `${session.paint.bold(routine.name)}: ${oneLine(describeRoutine(routine))}\n${indent(printable(routine.prompt.trim()), '  ')}`,
  );
}

async function list(session: Session, { all }: { all?: boolean }): Promise<void> {
  const routines = await session.call('routines.list', { folder: process.cwd(), all });
  const columns = [...(all ? ['PROJECT'] : []), 'NAME', 'KIND', 'CRON', 'NEXT RUN', { title: 'LAST', shrinksTo: 10 }];
  const rows = routines.map(({ project, name, kind, cron, zone, nextAt, last, skipped }) => [
    ...(all ? [basename(project)] : []),
    name,
    kind,
    cron,
    nextAt ? `${timeIn(zone, nextAt)}${zone === LOCAL_ZONE ? '' : ` ${zone}`}` : 'paused',
    [last?.outcome, last?.reason].filter(Boolean).join(': ') +
      (skipped && skipped.id !== last?.id ? `; skipped since: ${skipped.reason}` : ''),
  ]);
  await printTable(session, routines, columns, rows, 'No routines here. See: muxcrew routine add --help');
}

async function run(session: Session, name: string): Promise<void> {
  const firing = await session.call('routines.run', here(name));
  const next = firing.jobId
    ? `\n${session.paint.dim(`  next: muxcrew log ${firing.jobId} -f · muxcrew routine history ${name}`)}`
    : '';
  await session.print(firing, () => renderFiring(session, firing) + next);
  if (firing.outcome === 'failed') process.exitCode = 1;
}

async function history(session: Session, name: string, { limit }: { limit?: number }): Promise<void> {
  const firings = await session.call('routines.history', { ...here(name), limit });
  await session.printList(firings, (firing) => renderFiring(session, firing), 'It has not fired yet.');
  if (firings.length === (limit ?? 20)) session.tell(`These are its last ${firings.length}. For more, add --limit.`);
}

async function remove(session: Session, name: string): Promise<void> {
  await session.print(await session.call('routines.remove', here(name)), () => `Removed ${name}.`);
}

function renderFiring({ paint }: Session, firing: Firing): string {
  const { dueAt, cause, outcome, jobId, reason, report } = firing;
  const when = timeIn(LOCAL_ZONE, dueAt);
  const head = [
    paint.bold(when),
    (outcome === 'failed' ? paint.red : String)(outcome),
    jobId,
    cause !== 'schedule' && paint.dim(cause === 'hand' ? 'by hand' : cause),
  ];
  const details = [reason, ...describeActions(firing).map((action) => `· ${action}`), report].flatMap((text) =>
    text ? indent(printable(text.trim()), '  ') : [],
  );
  return [head.filter(Boolean).join('  '), ...details].join('\n');
}
