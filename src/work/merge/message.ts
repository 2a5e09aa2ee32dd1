import type { Context } from '../../core/context.ts';
import { Refusal } from '../../lib/refusal.ts';
import { maskPlainSecrets, maskSecrets } from '../../lib/secrets/find.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Change } from '../../system/git/fork.ts';
import { tryMessage } from '../../system/git/hooks.ts';
import { messagesSince, readCommitted } from '../../system/git/repository.ts';
import { LONGEST_TEXT } from '../conversations/commit-and-pull-texts.ts';
import { briefOf } from '../jobs/find.ts';
import type { TaskSite } from '../jobs/site.ts';
import type { Task } from '../jobs/types.ts';
import type { Message } from '../tasks/tables.ts';
import { withHooks } from '../workspaces/sandbox.ts';
import { ensureWorktree } from '../workspaces/worktree.ts';

const subjectOf = (message: string) => message.split('\n', 1)[0] ?? '';
const bodyOf = (message: string) => message.slice(subjectOf(message).length).trim();

/** The message for a job's change: the one that was written for it, or that of the agent's own commits, or its title. */
export async function draftMessage(
  context: Context,
  { job, repo }: TaskSite,
  { from, commit }: Change,
): Promise<Message> {
  const { message } = job;
  if (message?.by === 'agent' || message?.by === 'person') return { ...message, committed: undefined };
  const ours = [job.title, message?.by === 'title' && subjectOf(message.committed ?? '')];
  const [first, ...later] = (await messagesSince(repo, job.pull?.continued ? job.pull.pushed : from, commit)).filter(
    (one) => !ours.includes(subjectOf(one)),
  );
  if (!first && message?.by === 'commits') return message;
  const dropped = message?.dropped;
  if (!first) return { text: await fromTitle(context, job), by: 'title', dropped };
  const others = new Set(later.map(subjectOf).filter((subject) => subject !== subjectOf(first)));
  const list = [...others].filter((subject) => !/^(fixup|squash|amend)! /.test(subject)).map((one) => `* ${one}`);
  return { text: [first, list.join('\n')].filter(Boolean).join('\n\n'), by: 'commits', dropped };
}

/** Masked first, since a key that is cut short would no longer look like one. */
const shortenMasked = (text: string) => shorten(maskPlainSecrets(text.slice(0, 20_000)), 2000);

async function fromTitle({ store }: Context, { id, title, summary }: Task): Promise<string> {
  // A title that was cut from a long first line must not be all that history has of it.
  const opening = title.endsWith('…') ? subjectOf((await briefOf(store.db, id)).trimStart()) : '';
  return [title, ...[opening, summary].map((part) => shortenMasked(part ?? ''))].filter(Boolean).join('\n\n');
}

/** What the commit-msg hook has against a message, if anything. */
export async function objectionToMessage(site: TaskSite, text: string): Promise<string | undefined> {
  const timeoutMs = site.settings.commit_timeout_seconds * 1000;
  const { exitCode, output } = await withHooks(site, site.workplace.path, ['commit-msg'], (worktree, hooks) =>
    tryMessage(worktree, hooks, text, timeoutMs),
  );
  return exitCode === 0 ? undefined : output;
}

/** Refuses a message of the person's while their decision is still open, so that they can change it. */
export async function requireGoodMessage(context: Context, site: TaskSite, text: string): Promise<void> {
  await ensureWorktree(context, site);
  const objection = await objectionToMessage(site, text);
  if (objection !== undefined)
    throw new Refusal('invalid', `The commit-msg hook refuses that message, so nothing was merged:\n${objection}`);
}

export function requireShortEnough(text: string): void {
  if (text.length > LONGEST_TEXT)
    throw new Refusal('invalid', `The text is over the limit of ${LONGEST_TEXT} characters. Shorten it.`);
}

/** A pull request's title, an empty line and its description. */
export async function draftPullText({ job, repo }: TaskSite, from: string): Promise<string> {
  const message = job.message?.committed ?? job.message?.text ?? job.title;
  const path = job.survey.pullTemplate;
  const template = path && new TextDecoder().decode(await readCommitted(repo, from, path)).replaceAll('\r\n', '\n');
  const description = bodyOf(message) || shortenMasked(job.summary ?? '');
  const text = job.pullText.text ?? [subjectOf(message), description, template?.trim()].filter(Boolean).join('\n\n');
  const closes = job.source && !text.includes(job.source) ? `\n\nCloses ${job.source}` : '';
  return maskSecrets(shorten(text, LONGEST_TEXT - closes.length) + closes);
}

export function splitPullText(text: string): { title: string; body: string } {
  return { title: shorten(subjectOf(text.trim()).replace(/^#+\s+/, ''), 250), body: bodyOf(text.trim()) };
}
