import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseObject } from '../../lib/text/lines.ts';
import { isInside } from '../../system/home/inside.ts';
import type { Cli, PastConversation } from '../contract.ts';
import { type Content, firstTyped, latestFiles, outerLines } from '../transcript-files.ts';

interface Entry {
  sessionId?: string;
  kind?: string;
  type?: string;
  content?: Content;
  summary?: string;
  $set?: { summary?: string };
}

/** Read from its files: `--list-sessions` has the model write a summary, and saves that in the conversation. */
export async function conversations(cli: Cli, folder: string, id?: string): Promise<PastConversation[]> {
  return (await transcriptsIn(cli, folder, id)).flatMap(({ path: _path, title, ...rest }) =>
    title ? { ...rest, title } : [],
  );
}

/** It has no fork, but imports a conversation's file under a new id. */
export async function copyConversation(cli: Cli, { id, folder }: { id: string; folder: string }, to: string) {
  const original = (await transcriptsIn(cli, folder, id)).find((one) => one.id === id);
  if (!original) throw new Error(`it no longer has the conversation ${id}`);
  // The import comes first in any start, and this one ends without a turn.
  const { stderr } = await cli.run(['--session-file', original.path, '--list-extensions'], '', {
    cwd: to,
    env: { NO_BROWSER: 'true', GEMINI_CLI_TRUST_WORKSPACE: 'false' },
  });
  const copy = (await transcriptsIn(cli, to)).find(({ title }) => title);
  if (!copy) throw new Error(stderr || 'it imported nothing');
  return copy.id;
}

async function transcriptsIn({ env }: Cli, top: string, id = '') {
  const root = join(env.GEMINI_CLI_HOME || env.HOME || '', '.gemini');
  const registry = parseObject(await readFile(join(root, 'projects.json'), 'utf8').catch(() => ''));
  const projects = Object.entries(registry?.projects ?? {}).filter(([folder]) => isInside(folder, top));
  // A file's name ends in the first eight characters of its id.
  const isWanted = (name: string) => /^session-.*\.jsonl$/.test(name) && name.includes(`-${id.slice(0, 8)}`);
  const found = [];
  for (const [folder, name] of projects)
    for (const file of await latestFiles([join(root, 'tmp', String(name), 'chats')], isWanted)) {
      const entries = await outerLines<Entry>(file.path);
      const { sessionId, kind } = entries[0] ?? {};
      const title =
        entries.map(({ $set, summary }) => $set?.summary ?? summary).findLast(Boolean) ??
        firstTyped(entries.map(({ type, content }) => (type === 'user' ? content : undefined))) ??
        (entries.some(({ type }) => type === 'gemini') ? 'A conversation' : undefined);
      if (sessionId && kind !== 'subagent') found.push({ ...file, id: sessionId, title, folder });
    }
  return found;
}
