import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../core/context.ts';
import type { PastConversation } from '../../engines/contract.ts';
import { useCli } from '../../engines/probe.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Heir } from '../tasks/create.ts';
import { worktreesFor } from '../tasks/place.ts';

/** Has the new job's CLI copy a conversation for its worktree. Undefined if the engine has no way to. */
export async function copyConversation(
  context: Context,
  { id, engine, env, places }: Heir,
  original: Pick<PastConversation, 'id' | 'folder'>,
): Promise<string | undefined> {
  const { copyConversation: copy } = engine;
  if (!copy) return undefined;
  const [worktree = ''] = worktreesFor(context, id, places);
  // Empty, so that the CLI finds none of the repository's settings there.
  mkdirSync(worktree, { recursive: true });
  try {
    return await useCli(engine, env, (cli) => copy(cli, original, worktree));
  } catch (error) {
    throw new Refusal(
      'unavailable',
      `${engine.name} could not copy the conversation ${original.id}, so no job was made: ${shorten(messageOf(error).trim(), 500)}`,
    );
  } finally {
    rmSync(join(context.home.worktrees, id), { recursive: true, force: true });
  }
}
