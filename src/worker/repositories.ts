// A host has one repository for each project, with no files of its own. It is filled by the daemon, and knows no remote.
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import type { Requests } from '../core/hosts/protocol.ts';
import { type Checkout, git } from '../system/git/run.ts';
import { takePack } from '../system/git/transfer/packs.ts';
import type { Home } from '../system/home/paths.ts';
import { removeFolder } from '../system/home/remove.ts';
import type { Environment } from '../system/process/environment.ts';

export const repositoriesIn = (home: Home) => join(home.root, 'repositories');

export const repositoryOf = (home: Home, env: Environment, projectId: string): Checkout => ({
  path: join(repositoriesIn(home), projectId),
  env,
});

export function repositoryCalls(home: Home, env: Environment) {
  async function create({ path }: Checkout, objectFormat: string): Promise<void> {
    const draft = { path: `${path}.new`, env };
    await removeFolder(draft.path);
    mkdirSync(draft.path, { recursive: true });
    // Its own branch is never made, so every other one is free for a worktree.
    await git(draft, [
      'init',
      '--quiet',
      '--template=',
      '--initial-branch=muxcrew/none',
      `--object-format=${objectFormat}`,
    ]);
    renameSync(draft.path, path);
  }

  return {
    async repositoryTips({ projectId, objectFormat }: Requests['repositoryTips']) {
      const repo = repositoryOf(home, env, projectId);
      if (!existsSync(repo.path)) await create(repo, objectFormat);
      const tips = await git(repo, ['for-each-ref', '--format=%(objectname)', 'refs/heads', 'refs/tags']);
      return tips.split('\n').filter(Boolean);
    },

    async updateRepository({ projectId, refs, config, files, hasPack }: Requests['updateRepository'], pack: Readable) {
      const repo = repositoryOf(home, env, projectId);
      for (const [name, content] of Object.entries(files)) {
        const file = join(repo.path, '.git', name);
        mkdirSync(dirname(file), { recursive: true });
        if (content) writeFileSync(file, content);
        else rmSync(file, { force: true });
      }
      if (hasPack) await takePack(repo, pack, { isStrict: false });
      const input = Object.entries(refs)
        .map(([name, id]) => `update ${name}\0${id}\0\0`)
        .join('');
      await git(repo, ['update-ref', '-z', '--stdin'], { input });
      for (const [key, value] of Object.entries(config)) await git(repo, ['config', '--', key, value]);
      return { path: repo.path };
    },
  };
}
