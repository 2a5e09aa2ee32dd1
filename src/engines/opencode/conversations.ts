import { randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { isInside } from '../../system/home/inside.ts';
import type { Cli, PastConversation } from '../contract.ts';

/** Its list is of the whole repository, so it has the jobs' conversations too. */
const MOST_LISTED = 2000;
/** An id starts with its kind and its time, by which messages are put in order. The rest is random. */
const ORDERED_LENGTH = 16;

interface Listed {
  id: string;
  title: string;
  directory: string;
  updated: number;
}

type Item = { id: string; cost?: number };

interface Exported {
  info: Item;
  messages: { info: Item; parts: Item[] }[];
}

export async function conversations(cli: Cli, folder: string): Promise<PastConversation[]> {
  const args = ['session', 'list', '--format', 'json', '--max-count', String(MOST_LISTED)];
  const listed: Listed[] = JSON.parse((await outputOf(cli, args, folder)) || '[]');
  return listed
    .filter(({ directory }) => isInside(directory, folder))
    .map(({ id, title, directory, updated }) => ({
      id,
      title,
      folder: directory,
      updatedAt: new Date(updated).toJSON(),
    }));
}

/** By export and import, because its own fork goes on working in the original's folder, wherever it is started. */
export async function copyConversation(cli: Cli, { id }: { id: string }, to: string): Promise<string> {
  const { info, messages }: Exported = JSON.parse(await outputOf(cli, ['export', id], to));
  const items = [info, ...messages.flatMap((message) => [message.info, ...message.parts])];
  // An import keeps the ids that it is given.
  const ids = new Map(
    items.map((item) => [item.id, item.id.slice(0, ORDERED_LENGTH) + randomBytes(7).toString('hex')]),
  );
  // It reports only a conversation's whole cost.
  for (const item of items) if (item.cost) item.cost = 0;
  // A conversation's own permissions would outrank ours, and a shared one would publish the job's turns.
  const own = { ...info, permission: undefined, share: undefined, parentID: undefined, workspaceID: undefined };
  const file = join(cli.cwd, 'copy.json');
  await writeFile(
    file,
    JSON.stringify({ info: own, messages }, (_key, value) => ids.get(value) ?? value),
  );
  const copy = ids.get(info.id) as string;
  const said = await outputOf(cli, ['import', file], to);
  if (!said.includes(copy)) throw new Error(said || 'it imported nothing');
  return copy;
}

/** Through a file, since it can exit before a pipe has taken all of a long output. */
async function outputOf({ run, cwd: scratch }: Cli, args: string[], cwd: string): Promise<string> {
  const outputFile = join(scratch, 'output');
  const env = { OPENCODE_DISABLE_PROJECT_CONFIG: '1' };
  const { stderr } = await run([...args, '--pure'], '', { cwd, env, outputFile });
  const output = (await readFile(outputFile, 'utf8')).trim();
  if (!output && /error/i.test(stderr)) throw new Error(stripVTControlCharacters(stderr));
  return output;
}
