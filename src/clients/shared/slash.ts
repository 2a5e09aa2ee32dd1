// The commands that can be typed into a composer, in the dashboard and on the page.

import { listIn } from '../../lib/text/clip.ts';
import { readSlash } from '../../lib/text/slash.ts';
import type { Client, Output } from './client.ts';

export const SLASH_HELP = [
  '/task NAME AGENT...  a new job that those agents share; its brief follows on the next lines',
  '/spawn ROLE  adds a member to this job',
  '/merge  shows its merge decision',
  '/yolo [MEMBER]  full-auto for its agent, or that member, if the project has opted in',
  '/tour  the tour of the dashboard',
  '/help  this list',
].join('\n');

interface SlashContext {
  call: Client['call'];
  env?: Record<string, string>;
  folder: string | undefined;
  jobId?: string;
}

/** What is left for the surface to do. */
export type SlashResult =
  | { say: string }
  | { open: string }
  | { show: 'help' | 'tour' }
  | { show: 'merge'; decision: Output<'jobs.get'>['decisions'][number]; title: string };

const COMMANDS = ['task', 'spawn', 'merge', 'yolo', 'help', 'tour'];

export const isSlashCommand = (text: string) => Boolean(readSlash(text, COMMANDS));

/** Undefined for any other text, such as one that begins with a path. */
export async function runSlash(text: string, context: SlashContext): Promise<SlashResult | undefined> {
  const command = readSlash(text, COMMANDS);
  if (!command) return undefined;
  const { name, rest } = command;
  if (name === 'help' || name === 'tour') return { show: name };
  const [line = '', ...below] = rest.split('\n');
  return name === 'task' ? shareTask(context, line.trim(), below.join('\n').trim()) : onJob(context, name, line.trim());
}

async function shareTask({ call, env, folder = '' }: SlashContext, line: string, brief: string): Promise<SlashResult> {
  const [, quoted, bare, rest] = /^(?:"([^"]+)"|(\S+))\s+(.+)$/.exec(line) ?? [];
  const [title, agents] = [quoted ?? bare, listIn(rest?.replaceAll('@', ''))];
  if (!title) throw new Error('Write it as /task NAME AGENT..., with a name of several words in quotes.');
  const who = agents.length > 1 ? { sharedBy: agents } : { agent: agents[0] };
  return { open: (await call('jobs.create', { folder, title, brief: brief || title, ...who, env })).id };
}

async function onJob({ call, env, jobId: id }: SlashContext, name: string, word: string): Promise<SlashResult> {
  if (!id) throw new Error(`/${name} is for a job. Type it in a message to one.`);
  if (name === 'spawn') {
    if (!word) throw new Error('Name a role: /spawn ROLE');
    await call('teams.spawn', { id, role: word, env });
    return { say: `A new ${word} has joined.` };
  }
  const job = await call('jobs.get', { id });
  if (name === 'merge') {
    const decision = job.decisions.find(({ kind }) => kind === 'merge');
    if (decision) return { show: 'merge', decision, title: job.title };
    throw new Error('There is nothing to merge until the job is in review.');
  }
  const members = job.crew ? (await call('crew.room', { id })).members : [];
  const member = members.find((one) => (word ? one.name === word.replace('@', '') : one.isLeader));
  if (!member && (word || job.crew))
    throw new Error(`Name one of its members: ${members.map((one) => one.name).join(', ') || 'it has none'}.`);
  await call('jobs.edit', { id: member?.id ?? id, mode: 'full-auto', env });
  return { say: `${member?.name ?? 'It'} is in full-auto from its next run on.` };
}
