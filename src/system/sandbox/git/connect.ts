// How a sandbox is joined to its worktree's repository: what is mounted, and how git is run on each side.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellWord } from '../../../lib/text/shell-word.ts';
import { followCommondir, withFlushingGit } from '../../git/durable.ts';
import { platform } from '../../platform/platform.ts';
import type { Environment } from '../../process/environment.ts';
import { requireProgram } from '../programs.ts';
import { runForOutput } from '../run-script.ts';
import { words } from '../scripts.ts';
import type { Container, Place, SandboxWorktree } from '../spec.ts';
import { oneCommandSandbox } from '../start.ts';
import { LIST_DRIVERS, writeOutsideConfig } from './outside-config.ts';
import { withOutsideConfig } from './untrusted.ts';
import { GitView, viewIn } from './view.ts';

/** `linkFile` is written, and commands see it as the worktree's `.git`. */
export function placesOfGit({ git, root }: SandboxWorktree, linkFile: string): Place[] {
  const link = join(root, '.git');
  if (!git) return [{ path: link, access: 'read' }];
  const [view, modules] = [viewIn(git.gitFolder), join(git.gitFolder, 'modules')];
  for (const folder of [view, modules]) mkdirSync(folder, { recursive: true });
  writeFileSync(linkFile, `gitdir: ${view}\n`);
  return [
    { path: followCommondir(git.gitFolder), access: 'read' },
    { path: view, access: 'write' },
    { path: modules, access: 'write' },
    { path: link, access: 'read', ...(platform.sandbox === 'bubblewrap' && { source: linkFile }) },
  ];
}

/** Makes git outside start its filters and drivers in a sandbox. */
export async function guardGit({ git, root }: SandboxWorktree, places: Place[], env: Environment): Promise<void> {
  if (!git) return;
  const drivers = await runForOutput(['git', ...LIST_DRIVERS], root, env).catch(() => '');
  await writeOutsideConfig(git.gitFolder, Buffer.from(drivers, 'latin1').toString(), () =>
    oneCommandSandbox(places, env),
  );
}

/** The command line that runs a script of muxcrew's own inside, where git uses the view. */
export function scriptInside({ root, git }: SandboxWorktree, { enter }: Container, script: string): string[] {
  const view = git ? `export GIT_DIR=${shellWord(viewIn(git.gitFolder))} GIT_WORK_TREE=.` : '';
  // The job's PATH may lack the system's tools.
  return [...enter, '/bin/sh', '-c', `cd ${shellWord(root)}\nPATH=$PATH:/usr/bin:/bin\n${view}\n${script}`];
}

export function openView(spec: SandboxWorktree, container: Container, outsideEnv: Environment): GitView | undefined {
  const { git, root } = spec;
  if (!git) return undefined;
  const env = withFlushingGit(outsideEnv);
  const [gitEnv, bash] = [withOutsideConfig(env, root), requireProgram('bash', env)];
  return new GitView(
    {
      gitFolder: git.gitFolder,
      view: viewIn(git.gitFolder),
      inside: ([script = ''], input) => runForOutput(scriptInside(spec, container, script), '/', env, input),
      outside: (args, input) => runForOutput(['git', ...args], root, gitEnv, input),
      across: async (script, args, input) => {
        const line = `${words(scriptInside(spec, container, script))} | git ${words(args)}`;
        await runForOutput([bash, '--norc', '-o', 'pipefail', '-c', line], root, gitEnv, input);
      },
    },
    git.leftRef,
  );
}
