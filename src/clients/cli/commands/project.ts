import { resolve } from 'node:path';
import type { Command } from 'commander';
import { Refusal } from '../../../lib/refusal.ts';
import { plural } from '../../../lib/text/quantities.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import type { Output } from '../../shared/client.ts';
import { askLine } from '../ask.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';

const LISTED_FILES = 40;

export function define(program: Command): void {
  const project = addCommand(program, 'project', 'add projects, and see what they are allowed', 'project add');
  const sub = subcommandsOf(project);
  sub(
    'add [folder]',
    'make a plain folder a repository with its files committed, and add it',
    'add',
    'add notes --in-place',
  )
    .option('--in-place', 'use no git: jobs change the folder itself and skip review')
    .option('-y, --yes', 'commit the files shown without asking')
    .handle(add);
  sub('move <from> [to]', 'point a project at the folder that you have moved it to', 'move ~/old/shop').handle(move);
  sub('ls', 'list the projects', 'ls').handle(list);
  sub('allowed', 'list your "always allow in this project" answers', 'allowed').handle(allowed);
  sub('revoke <rule>', 'take back an "always allow", for runs that start from now on', 'revoke t4wd').handle(revoke);
  sub('distrust', "forget your answers about the repository's own settings", 'distrust').handle(distrust);
}

async function add(
  session: Session,
  given: string | undefined,
  { inPlace, yes }: { inPlace?: boolean; yes?: boolean },
): Promise<void> {
  const { env } = session;
  const folder = resolve(given ?? '.');
  const firstCommit = inPlace ? null : await session.call('projects.preview', { folder, env });
  if (firstCommit) {
    session.tell(describeFirstCommit(session, folder, firstCommit));
    const isAgreed =
      yes ||
      (session.isInteractive && /^y(es)?$/i.test((await askLine(session, 'Commit these? [y/N] '))?.trim() ?? ''));
    if (!isAgreed)
      throw new Refusal(
        'conflict',
        'Nothing was changed. To leave files out, list them in .gitignore; to go ahead, add --yes.',
      );
  }
  const project = await session.call('projects.add', { folder, inPlace, digest: firstCommit?.digest, env });
  await session.print(project, () => `Added ${describeProject(project)}`);
}

function describeFirstCommit(
  { paint }: Session,
  folder: string,
  { files, sensitive }: NonNullable<Output<'projects.preview'>>,
): string {
  const ordinary = files.filter((file) => !sensitive.includes(file));
  return [
    `The first commit of ${oneLine(folder)} will hold ${plural(files.length, 'file')}:`,
    ...sensitive.map((file) => paint.red(`! ${oneLine(file)}  ← may hold secrets`)),
    ...ordinary.slice(0, LISTED_FILES).map((file) => `  ${oneLine(file)}`),
    ...summariseByFolder(ordinary.slice(LISTED_FILES)),
  ].join('\n');
}

function summariseByFolder(files: string[]): string[] {
  const counts = new Map<string, number>();
  for (const file of files) {
    const top = file.slice(0, file.indexOf('/') + 1) || './';
    counts.set(top, (counts.get(top) ?? 0) + 1);
  }
  return [...counts].map(([top, count]) => `  and ${count} more in ${oneLine(top)}`);
}

function describeProject({ path, inPlace }: Output<'projects.add'>): string {
  return `${oneLine(path)}${inPlace ? '  (edits in place: no worktree, no review)' : ''}`;
}

async function move(session: Session, from: string, to = '.'): Promise<void> {
  const project = await session.call('projects.move', { from: resolve(from), to: resolve(to) });
  await session.print(project, () => `Its jobs go on in ${describeProject(project)}`);
}

async function list(session: Session): Promise<void> {
  const projects = await session.call('projects.list', {});
  await session.printList(projects, describeProject, 'No projects yet. The first muxcrew run in a repository adds it.');
}

async function allowed(session: Session): Promise<void> {
  const rules = await session.call('projects.grants', { folder: process.cwd() });
  await session.printList(
    rules,
    ({ id, allows, host }) => `${id}  ${oneLine(allows)}${host ? session.paint.dim(`  (on ${host})`) : ''}`,
    'You have not always allowed anything in this project.',
  );
}

async function revoke(session: Session, id: string): Promise<void> {
  const rule = await session.call('projects.revoke', { id });
  await session.print(rule, () => `New runs will ask again about: ${oneLine(rule.allows)}`);
}

async function distrust(session: Session): Promise<void> {
  const project = await session.call('projects.distrust', { folder: process.cwd() });
  await session.print(project, () => "The next job will ask about this repository's settings again.");
}
