import { execFileSync } from 'node:child_process';
import { rmSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import which from 'which';
import { type GitHubStandIn, HOST } from '../../support/github.ts';
import { Project } from '../../support/project.ts';

/** Bare repositories that git reaches by GitHub's addresses, and the system's gh. */
export function useRemotes(box, github: GitHubStandIn) {
  const pathOf = (repository) => `${box.root}/remote/${repository}.git`;
  afterAll(() => github.close());
  beforeAll(async () => {
    rmSync(`${box.bin}/gh`, { force: true });
    symlinkSync(which.sync('gh'), `${box.bin}/gh`);
    github.tipOf = (branch, repository) =>
      execFileSync('git', ['-C', pathOf(repository), 'rev-parse', branch], { env: box.env, encoding: 'utf8' }).trim();
    await box.exec('git', ['config', '--global', `url.${box.root}/remote/.insteadOf`, `http://${HOST}/`]);
  });

  async function host(repository, source: Project) {
    const remote = new Project(box, pathOf(repository));
    await remote.git('clone', '--quiet', '--bare', source.path, '.');
    return remote;
  }

  async function clone(repository, parent = box.path('code')) {
    const project = new Project(box, join(parent, basename(repository)));
    await project.git('clone', '--quiet', `http://${HOST}/${repository}.git`, '.');
    // gh tells the repository by a remote's address, and origin's has been rewritten to a folder.
    await project.git('remote', 'add', 'github', `git@${HOST}:${repository}.git`);
    return project;
  }
  return { host, clone };
}
