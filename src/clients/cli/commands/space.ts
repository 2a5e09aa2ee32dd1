import { resolve } from 'node:path';
import type { Command } from 'commander';
import { Refusal } from '../../../lib/refusal.ts';
import { plural } from '../../../lib/text/quantities.ts';
import { oneLine, visible } from '../../../lib/text/visible.ts';
import { linesOfDocument, textOfLines } from '../../shared/documents.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';

export function define(program: Command): void {
  const space = addCommand(
    program,
    'space',
    'keep a folder of documents, to search and to chat about',
    'space new ~/contracts',
  );
  const sub = subcommandsOf(space);
  sub('new [folder]', 'make a folder a space; by default this one', 'new ~/contracts').handle(create);
  sub('add <paths...>', 'copy files or folders into the space of this folder', 'add ~/Downloads/lease.pdf')
    .option('--to <folder>', 'another space')
    .option('--replace', 'overwrite a file of the same name')
    .handle(add);
  sub('ls', 'list its documents, and why any cannot be read', 'ls').handle(list);
  sub('show <name>', "print a document's text, by page, slide or sheet", 'show lease.pdf').handle(show);
  sub('rm <name>', 'delete a document', 'rm lease.pdf').handle(async (session, path: string) =>
    session.print(
      await session.call('spaces.remove', { folder: process.cwd(), path }),
      () => `Deleted ${oneLine(path)}.`,
    ),
  );
}

async function create(session: Session, folder = '.'): Promise<void> {
  const space = await session.call('spaces.create', { folder: resolve(folder) });
  await session.print(
    space,
    () =>
      `${oneLine(space.path)} is a space. In it, run: muxcrew space add FILE..., then muxcrew search or muxcrew chat`,
  );
}

async function add(
  session: Session,
  paths: string[],
  { to = '.', replace }: { to?: string; replace?: boolean },
): Promise<void> {
  const result = await session.call('spaces.add', {
    folder: resolve(to),
    paths: paths.map((path) => resolve(path)),
    replace,
    env: session.env,
  });
  await session.print(result, () => `Added ${plural(result.added.length, 'file')}.`);
  if (result.refused.length > 0)
    throw new Refusal(
      'invalid',
      [`${result.refused.length} refused:`, ...result.refused.map(({ message }) => message)].join('\n'),
    );
}

async function list(session: Session): Promise<void> {
  const all = await session.call('spaces.documents', { folder: process.cwd() });
  await session.printList(
    all,
    ({ path, fault }) => (fault ? session.paint.red(oneLine(fault)) : oneLine(path)),
    'It is empty. Run: muxcrew space add FILE...',
  );
}

async function show(session: Session, path: string): Promise<void> {
  const document = await session.call('spaces.read', { folder: process.cwd(), path });
  await session.print(document, () => visible(textOfLines(linesOfDocument(document))));
}
