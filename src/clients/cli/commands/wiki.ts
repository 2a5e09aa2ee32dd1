import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import type { Command } from 'commander';
import { LARGEST_WIKI_FILE_BYTES } from '../../../lib/markdown/wiki.ts';
import { Refusal } from '../../../lib/refusal.ts';
import { megabytes } from '../../../lib/text/quantities.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import type { Input } from '../../shared/client.ts';
import { followJob } from '../follow.ts';
import { addEngineOptions, addPersonaOptions } from '../job-options.ts';
import { wholeNumber } from '../numbers.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';
import { isProgress, reportFailure } from '../threads.ts';
import { announce, createPage, editPage, type Place, spaceOf } from '../wiki/editing.ts';
import { exportWiki } from '../wiki/export.ts';
import { listPages, searchWiki, showHistory, showPage } from '../wiki/reading.ts';

export function define(program: Command): void {
  const wiki = addCommand(
    program,
    'wiki',
    'pages that you write, and agents propose',
    'wiki write "how checkout works"',
  );
  const sub = subcommandsOf(wiki);
  const inSpace = (...args: Parameters<typeof sub>) =>
    sub(...args).option('--general', 'in the space that belongs to no project');
  const fromFile = ['-f, --file <path>', 'take the text from a file, not from $EDITOR; - is standard input'] as const;

  inSpace('ls', 'show the tree', 'ls').option('-a, --all', 'with the removed pages').handle(listPages);
  inSpace('show <page>', 'print a page', 'show releases')
    .option('--revision <number>', 'an earlier or a proposed one', wholeNumber)
    .handle(showPage);
  inSpace('search <words...>', 'search the pages', 'search refund').handle(searchWiki);
  inSpace('new <title>', 'write a page', 'new "Releases"')
    .option('--parent <page>', 'put it under that one')
    .option(...fromFile)
    .handle(createPage);
  inSpace('edit <page>', 'change a page', 'edit releases')
    .option(...fromFile)
    .option('--base <revision>', 'the revision that the file started from', wholeNumber)
    .option('--title <text>', 'rename it; its links stay')
    .handle(editPage);
  inSpace('mv <page> [parent]', 'put a page under another, or at the top', 'mv hotfixes releases').handle(move);
  inSpace('rm <page>', 'take a page out of the tree; its revisions stay', 'rm hotfixes').handle(remove);
  inSpace('history <page>', 'list its revisions', 'history releases').handle(showHistory);
  inSpace('restore <page>', 'bring back a removed page, or an earlier revision', 'restore releases --revision 3')
    .option('--revision <number>', 'the one to publish again', wholeNumber)
    .option('--with-title', "take that revision's title too")
    .handle(restore);
  addEngineOptions(
    addPersonaOptions(sub('write <topic>', 'have an agent propose a page', 'write "how checkout works"')),
  )
    .option('--page <page>', 'have it rewrite that one')
    .option('--no-wait', 'only start it')
    .handle(write);
  sub('file <research>', 'file a research report as a page', 'file k3fa').handle(file);
  sub('attach <page> <job>', "put a page into a job's prompts", 'attach releases k3fa').handle(attaching(false));
  sub('detach <page> <job>', 'take it out again', 'detach releases k3fa').handle(attaching(true));
  sub('upload <file>', 'keep an image or a file, and print the Markdown for it', 'upload diagram.png').handle(upload);
  inSpace('export <folder>', 'write the pages as a folder of Markdown', 'export /tmp/wiki')
    .option('--force', 'write into a folder that has files')
    .handle(exportWiki);
}

async function move(session: Session, name: string, parent: string | undefined, place: Place): Promise<void> {
  const page = await session.call('wiki.move', { ...spaceOf(place), page: name, parent: parent ?? null });
  await session.print(page, () => oneLine([...page.breadcrumbs, page].map(({ title }) => title).join(' / ')));
}

async function remove(session: Session, name: string, place: Place): Promise<void> {
  const page = await session.call('wiki.remove', { ...spaceOf(place), page: name });
  await session.print(page, () => `Removed @${page.name}. To bring it back: muxcrew wiki restore ${page.id}`);
}

async function restore(
  session: Session,
  page: string,
  { revision, withTitle, ...place }: Place & { revision?: number; withTitle?: boolean },
): Promise<void> {
  const now = await session.call('wiki.restore', { ...spaceOf(place), page, revision, withTitle });
  await announce(session, now, 'Restored');
  const { title } = await session.call('wiki.get', { page: now.id, revision });
  if (title !== now.title)
    session.warn(`It keeps its title. For "${oneLine(title)}", as in revision ${revision}, add --with-title.`);
}

async function write(
  session: Session,
  topic: string,
  { wait, skill: skills, ...options }: Partial<Input<'wiki.write'>> & { wait: boolean; skill?: string[] },
): Promise<void> {
  let thread = await session.call('wiki.write', { ...options, skills, topic, folder: process.cwd(), env: session.env });
  session.tell(session.paint.dim(`Writer ${thread.id} has started. What it proposes will be in: muxcrew inbox`));
  if (wait) thread = await followJob(session, thread, { isShown: isProgress });
  reportFailure(session, thread);
  await session.print(thread, () => '');
}

async function file(session: Session, id: string): Promise<void> {
  const page = await session.call('wiki.file', { id });
  await announce(session, page, page.isNew ? 'Filed' : 'It was filed already:');
}

const attaching = (detach: boolean) => async (session: Session, page: string, id: string) => {
  const job = await session.call('wiki.attach', { id, page, detach });
  await session.print(
    job,
    () =>
      `From its next run on, job ${job.id} gets ${job.pages.map(({ name }) => `@${name}`).join(', ') || 'no page'}.`,
  );
};

async function upload(session: Session, path: string): Promise<void> {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found?.isFile()) throw new Refusal('missing', `There is no file ${path}.`);
  if (found.size > LARGEST_WIKI_FILE_BYTES)
    throw new Refusal(
      'invalid',
      `${path} is over the limit of ${megabytes(LARGEST_WIKI_FILE_BYTES)}. Make it smaller.`,
    );
  const kept = await session.call('wiki.upload', { name: basename(path), base64: readFileSync(path, 'base64') });
  await session.print(kept, () => oneLine(kept.markdown));
}
