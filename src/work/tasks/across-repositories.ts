// What a new job may not ask for if it spans several repositories.
import type { Context } from '../../core/context.ts';
import { resolveSettings, type Settings, type Sources, trustIn } from '../../core/projects/settings.ts';
import { requireFullAutoIn, sharedSettings } from '../../core/projects/shared-settings.ts';
import type { Project } from '../../core/projects/tables.ts';
import type { Mode } from '../../engines/policy/types.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Crew } from '../jobs/crew.ts';
import type { Place } from './place.ts';

/** An attempt has a worktree of the job's own repository only, with none of the others beside it. */
export function requireSharedWorktrees(crew: Crew | null | undefined, also: string[]): void {
  if (also.length === 0 || !crew?.steps?.some(({ isIsolated }) => isIsolated)) return;
  const words = `${crew.name} gives its attempts worktrees of their own, so it cannot work on several repositories. Choose another, or run it on this repository alone with --no-also.`;
  throw new Refusal('invalid', words, { also: words });
}

/** The mode in which the job will run. full-auto, be it only a member's, is refused unless every repository has opted in. */
export async function modeAcross(
  { store }: Context,
  own: { project: Project; settings: Settings },
  places: Place[],
  { home, overrides }: Pick<Sources, 'home' | 'overrides'>,
  crew: Crew | null | undefined,
): Promise<Mode> {
  const others = await Promise.all(
    places.map(async ({ project, survey }) => {
      // While the question of trust is open, a yes could still bring the opt-in. The run checks again.
      const isTrusted = (await trustIn(store.db, project.id, survey)) !== false;
      return { project, settings: resolveSettings(project, { home, survey, isTrusted, overrides }) };
    }),
  );
  const { mode } = sharedSettings([own, ...others]);
  const members = [...(crew?.members ?? []), ...(crew?.steps ?? []).flatMap(({ cast }) => cast)];
  if (mode === 'full-auto' || members.some((one) => one.mode === 'full-auto')) requireFullAutoIn(others);
  return mode;
}
