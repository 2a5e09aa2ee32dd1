import { randomUUID } from 'node:crypto';
import { basename, join } from 'node:path';
import { parseObject } from '../../lib/text/lines.ts';
import { isInside } from '../../system/home/inside.ts';
import type { Cli, PastConversation } from '../contract.ts';
import { type Content, firstTyped, isUuid, latestFiles, namesIn, outerLines } from '../transcript-files.ts';
import { STREAMING } from './command.ts';

/** It cuts a longer name, and adds a hash. */
const LONGEST_FOLDER_NAME = 200;

interface Entry {
  type?: string;
  cwd?: string;
  isMeta?: boolean;
  isSidechain?: boolean;
  message?: { content?: Content };
  customTitle?: string;
  aiTitle?: string;
  lastPrompt?: string;
}

/** Read from its files: the CLI's only list is a picker, which opens the original and tells no id. */
export async function conversations({ env }: Cli, folder: string, id = ''): Promise<PastConversation[]> {
  const root = join(env.CLAUDE_CONFIG_DIR || join(env.HOME ?? '', '.claude'), 'projects');
  const prefix = folder.replace(/[^a-zA-Z\d]/g, '-').slice(0, LONGEST_FOLDER_NAME);
  const folders = (await namesIn(root)).filter((name) => name.startsWith(prefix)).map((name) => join(root, name));
  const isWanted = (name: string) => name.startsWith(id) && name.endsWith('.jsonl') && isUuid(basename(name, '.jsonl'));
  const found: PastConversation[] = [];
  for (const { path, updatedAt } of await latestFiles(folders, isWanted)) {
    const entries = (await outerLines<Entry>(path)).filter(({ isSidechain }) => !isSidechain);
    const last = (key: 'customTitle' | 'aiTitle' | 'lastPrompt') => entries.findLast((one) => one[key])?.[key];
    const said = entries.flatMap(({ type, isMeta, message }) => (type === 'user' && !isMeta ? [message?.content] : []));
    const title = last('customTitle') ?? last('aiTitle') ?? firstTyped(said) ?? last('lastPrompt');
    // Several folders can have one name there.
    const cwd = entries.find((one) => one.cwd)?.cwd;
    if (title && cwd && isInside(cwd, folder))
      found.push({ id: basename(path, '.jsonl'), title, folder: cwd, updatedAt });
  }
  return found;
}

export async function copyConversation({ run }: Cli, { id }: { id: string }, to: string): Promise<string> {
  const copy = randomUUID();
  // A fork is saved only with its first message. This one is not sent to the model.
  const message = { role: 'user', content: 'From here on, this is a copy of the conversation.' };
  const { stdout, stderr } = await run(
    [
      ...STREAMING,
      ...['--setting-sources', 'user', '--strict-mcp-config', '--settings', '{"disableAllHooks":true}'],
      ...['--permission-mode', 'default', `--resume=${id}`, '--fork-session', '--session-id', copy],
    ],
    `${JSON.stringify({ type: 'user', shouldQuery: false, client_composed: true, message })}\n`,
    { cwd: to },
  );
  const lines = stdout.split('\n').map((line) => parseObject(line));
  const result = lines.findLast((line) => line?.type === 'result');
  if (result?.session_id === copy && !result.is_error) return copy;
  throw new Error(String(result?.errors ?? result?.result ?? stderr));
}
