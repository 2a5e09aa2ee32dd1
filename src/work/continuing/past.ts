// The conversations that the person has begun in the plain CLIs.
import { existsSync } from 'node:fs';
import { inArray } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Project } from '../../core/projects/tables.ts';
import { runs } from '../../core/runs/tables.ts';
import type { Engine, PastConversation } from '../../engines/contract.ts';
import { useCli } from '../../engines/probe.ts';
import { messageOf } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import { findCheckoutRoot } from '../../system/git/repository.ts';
import { isInside } from '../../system/home/inside.ts';
import type { Environment } from '../../system/process/environment.ts';
import { engineById, enginesOf } from '../conversations/engine-choice.ts';
import { refuseAt } from '../starting/inputs.ts';
import { titleFrom } from '../tasks/create.ts';

type Found = PastConversation & { engine: string };

const canResume = (engine: Engine) => Boolean(engine.can.resume && engine.conversations && engine.copyConversation);

/** Latest first, without those of jobs and threads. A CLI that cannot tell of its own gives a warning. */
export async function pastConversations(
  context: AgentContext,
  project: Project,
  env: Environment,
  { engine: named, id }: { engine?: string; id?: string },
): Promise<{ conversations: Found[]; warnings: string[] }> {
  if (project.inPlace) throw refuseAt('resume', 'This project is edited in place, and --resume needs a worktree.');
  await context.plugins.sync(context, project);
  const engines = named ? [await engineById(context, named)] : (await enginesOf(context)).filter(canResume);
  if (engines[0] && !canResume(engines[0]))
    throw refuseAt(
      'engine',
      `${engines[0].name} cannot resume a conversation that was begun outside muxcrew. See which can: muxcrew engines`,
    );
  const warnings: string[] = [];
  const lists = engines.map((engine) =>
    useCli(engine, env, async (cli): Promise<Found[]> => {
      if (!cli.isInstalled && named) throw new Error(`it is not installed. ${engine.installHint}`);
      const own = cli.isInstalled ? await engine.conversations?.(cli, project.path, id) : [];
      return (own ?? []).map((one) => ({ ...one, engine: engine.id, title: titleFrom(one.title) }));
    }).catch((error) => {
      warnings.push(`${engine.name} could not list its conversations: ${shorten(messageOf(error).trim(), 300)}`);
      return [];
    }),
  );
  const all = (await Promise.all(lists))
    .flat()
    .filter((one) => one.id.startsWith(id ?? '') && !isInside(one.folder, context.home.root))
    // One that was held in a worktree inside the project is about other files.
    .filter(
      (one) =>
        project.inPlace || (existsSync(one.folder) ? findCheckoutRoot(one.folder) : project.path) === project.path,
    );
  // A thread works in the project's own folder.
  const ids = all.map((one) => one.id);
  const ours = await context.store.db.select({ id: runs.sessionId }).from(runs).where(inArray(runs.sessionId, ids));
  const conversations = all
    .filter((one) => !ours.some((own) => own.id === one.id))
    .sort((one, other) => other.updatedAt.localeCompare(one.updatedAt));
  return { conversations, warnings };
}

/** By its id, or a start of that which no other has. */
export async function findPastConversation(
  context: AgentContext,
  project: Project,
  env: Environment,
  wanted: { engine?: string; id: string },
): Promise<Found> {
  const { conversations, warnings } = await pastConversations(context, project, env, wanted);
  const found = conversations.length === 1 ? conversations[0] : conversations.find(({ id }) => id === wanted.id);
  if (found) return found;
  const id = JSON.stringify(wanted.id);
  const words =
    conversations.length > 1
      ? `${conversations.length} conversations have an id that starts with ${id}. Give more of it.`
      : `No conversation ${id} was begun in ${wanted.engine ?? 'a plain CLI'} in ${project.path}. A job's own is continued by say or fork. To choose one: muxcrew run BRIEF --resume`;
  throw refuseAt('resume', [words, ...warnings].join('\n'));
}
