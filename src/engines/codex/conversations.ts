import { isInside } from '../../system/home/inside.ts';
import type { Cli, PastConversation } from '../contract.ts';
import { fromEpochSeconds } from '../describe.ts';
import { isUuid, MOST_CONVERSATIONS } from '../transcript-files.ts';
import { request } from './ask.ts';

interface Thread {
  id: string;
  name: string | null;
  preview: string;
  cwd: string;
  updatedAt: number;
}

const LATEST = {
  limit: MOST_CONVERSATIONS,
  sortKey: 'updated_at',
  sourceKinds: ['cli', 'vscode', 'exec'],
  modelProviders: [],
};

export async function conversations(cli: Cli, folder: string, id = ''): Promise<PastConversation[]> {
  // Its filter takes no subfolders, so those are found among the latest of all folders.
  const filters = isUuid(id) ? [{ includedThreadIds: [id] }] : [{ cwd: folder }, {}];
  const threads = new Map<string, Thread>();
  for (const filter of filters) {
    const { data } = await request<{ data: Thread[] }>(cli, 'thread/list', { ...LATEST, ...filter });
    for (const thread of data) if (isInside(thread.cwd, folder)) threads.set(thread.id, thread);
  }
  return [...threads.values()].map(({ id, name, preview, cwd, updatedAt }) => ({
    id,
    title: name || preview,
    folder: cwd,
    updatedAt: fromEpochSeconds(updatedAt) ?? '',
  }));
}

export async function copyConversation(cli: Cli, { id }: { id: string }, to: string): Promise<string> {
  const { thread } = await request<{ thread: Thread }>(cli, 'thread/fork', {
    threadId: id,
    cwd: to,
    runtimeWorkspaceRoots: [to],
    // With a folder that it may write, Codex would mark that as trusted in the person's config.
    sandbox: 'read-only',
    excludeTurns: true,
    // A thread with a goal would start a turn by itself.
    deferGoalContinuation: true,
  });
  return thread.id;
}
