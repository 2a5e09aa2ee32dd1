import { basename, relative, resolve } from 'node:path';
import { hooksPath } from '../git/hooks.ts';
import { readCommitted } from '../git/repository.ts';
import { isInside } from '../home/inside.ts';
import type { Site } from '../jobs/site.ts';
import { isProtected } from '../policy/paths.ts';
import { parseShell } from '../policy/shell.ts';
import { parseObject } from '../text/lines.ts';

const EXECUTABLE_SETTINGS =
  /^(\.muxcrew\/|\.claude\/|\.codex\/|\.gemini\/|\.opencode\/|\.github\/workflows\/|\.husky\/|(\.mcp\.json|opencode\.jsonc?|\.worktreeinclude|\.gitmodules|\.npmrc)$)/;
const TEST_SETTINGS =
  /^(Makefile|justfile|conftest\.py|pytest\.ini|tox\.ini|build\.rs|(jest|vitest|playwright)\.config\.\w+|\.mocharc\.\w+)$/;

/** For each changed file that deserves a closer look than the rest: why. */
export async function flagChanges(site: Site, paths: string[], from: string, to: string): Promise<Map<string, string>> {
  const { repo, settings } = site;
  const [before, after, hooks] = await Promise.all([scriptsAt(site, from), scriptsAt(site, to), hooksPath(repo)]);
  const commands = [settings.check, settings.setup, ...Object.values(before)].filter((one) => typeof one === 'string');
  const words = commands.flatMap((command) => parseShell(command)?.commands.flatMap((one) => one.words) ?? []);
  const named = new Set(words.map(({ value }) => relative(repo.path, resolve(repo.path, value))));

  function reasonFor(path: string): string | undefined {
    if (isProtected(path, settings.never_write)) return 'a guarded path';
    if (EXECUTABLE_SETTINGS.test(path)) return 'can run commands or widen permissions';
    if (hooks && isInside(resolve(repo.path, path), resolve(repo.path, hooks))) return 'a git hook';
    const changesScripts = path === 'package.json' && JSON.stringify(before) !== JSON.stringify(after);
    return changesScripts || named.has(path) || TEST_SETTINGS.test(basename(path))
      ? 'part of the check or set-up'
      : undefined;
  }
  return new Map(
    paths.flatMap((path) => {
      const reason = reasonFor(path);
      return reason ? [[path, reason] as const] : [];
    }),
  );
}

async function scriptsAt({ repo }: Site, commit: string): Promise<object> {
  return parseObject(new TextDecoder().decode(await readCommitted(repo, commit, 'package.json')))?.scripts ?? {};
}
