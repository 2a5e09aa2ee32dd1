import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { defaults } from '../../core/config/schema.ts';
import { Refusal } from '../../lib/refusal.ts';
import { lastLines } from '../../lib/text/clip.ts';
import { readText } from '../../lib/text/file.ts';
import { parseObject } from '../../lib/text/lines.ts';
import { withIdentity } from '../../system/git/commit.ts';
import { type Checkout, git, splitNul } from '../../system/git/run.ts';
import { runInTime } from '../../system/process/time-limit.ts';
import { INSTALLED_SKILLS } from './skills.ts';

const LOCK_FILE = 'skills-lock.json';
const LARGEST_LOCK_BYTES = 5_000_000;
const INSTALL_MS = 5 * 60_000;

/** Installs a repository's skills into the project, and commits them and nothing else. */
export async function installSkills(repo: Checkout, source: string, only: string[]) {
  const pending = splitNul(await git(repo, ['status', '--porcelain', '-z', '--', LOCK_FILE, INSTALLED_SKILLS]));
  if (pending.length > 0)
    throw new Refusal(
      'conflict',
      `${pending[0]?.slice(3)} has changes that installing could overwrite. Commit or remove them first.`,
    );

  const chosen = only.length > 0 ? ['--skill', ...only] : [];
  const args = ['--yes', 'skills', 'add', source, '--yes', '--copy', '--agent', 'universal', ...chosen];
  const result = await runInTime('npx', args, {
    cwd: repo.path,
    env: repo.env,
    extendEnv: false,
    stdin: 'ignore',
    all: true,
    reject: false,
    timeout: INSTALL_MS,
  });
  const names = result.failed
    ? []
    : (await lockedFrom(repo, source)).filter((name) => only.length === 0 || only.includes(name));
  if (names.length === 0) {
    const output = stripVTControlCharacters(result.all || (result.shortMessage ?? '')).trim();
    throw new Refusal('conflict', `npx skills add ${source} installed nothing:\n${lastLines(output, 12)}`);
  }

  const paths = [LOCK_FILE, ...names.map((name) => `${INSTALLED_SKILLS}/${name}`)];
  const literally = (...command: string[]) => ['--literal-pathspecs', ...command, '--', ...paths];
  // A worktree gets only what is committed, so a line in .gitignore must not keep them out.
  await git(repo, literally('add', '--force'));
  const files = splitNul(await git(repo, literally('ls-files', '-z'))).filter((file) => file !== LOCK_FILE);
  const isChanged = (await git(repo, literally('diff', '--cached', '--name-only'))) !== '';
  if (isChanged) {
    const commit = literally('commit', '--quiet', '--only', '--message', `Add skills from ${source}`);
    await git(await withIdentity(repo), commit, { timeoutMs: defaults.commit_timeout_seconds * 1000 });
  }
  return {
    skills: names,
    otherFiles: files.filter((file) => !/\.md$/i.test(file)),
    commit: isChanged ? await git(repo, ['rev-parse', 'HEAD']) : null,
  };
}

/** The lock file is the installer's own account of what it did. */
async function lockedFrom({ path }: Checkout, source: string): Promise<string[]> {
  const file = join(path, LOCK_FILE);
  const lock = existsSync(file) ? parseObject(await readText(file, LARGEST_LOCK_BYTES)) : undefined;
  return Object.entries((lock?.skills ?? {}) as Record<string, { source?: string }>)
    .filter(([name, skill]) => skill.source?.toLowerCase() === source.toLowerCase() && /^\w[\w.-]*$/.test(name))
    .map(([name]) => name)
    .filter((name) => existsSync(join(path, INSTALLED_SKILLS, name)));
}
