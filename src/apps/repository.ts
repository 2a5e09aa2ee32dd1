import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Context } from '../core/context.ts';
import { Refusal } from '../lib/refusal.ts';
import { decodeText } from '../lib/text/file.ts';
import { withIdentity } from '../system/git/commit.ts';
import { readCommitted, resolveCommit, treeOf } from '../system/git/repository.ts';
import { type Checkout, git, splitNul } from '../system/git/run.ts';
import { MANIFEST } from './manifest.ts';
import type { SourceFile } from './source.ts';

const RESTORES = 'Restores';

/** An app's own repository, in the home. Its history only ever grows: to take a change back is a commit too. */
export class Repository {
  readonly checkout: Checkout;

  constructor({ home, environments }: Context, appId: string) {
    this.checkout = { path: join(home.apps, appId), env: environments.plain };
  }

  head = async () => (await resolveCommit(this.checkout, 'HEAD')) ?? '';

  parentOf = (commit: string) => git(this.checkout, ['rev-parse', `${commit}^`]);

  async manifestAt(commit: string): Promise<string> {
    const bytes = await readCommitted(this.checkout, commit, MANIFEST);
    if (!bytes) throw new Refusal('missing', `It has no ${MANIFEST}.`);
    return decodeText(bytes, MANIFEST);
  }

  async filesAt(commit: string): Promise<SourceFile[]> {
    const files: SourceFile[] = [];
    for (const entry of splitNul(await git(this.checkout, ['ls-tree', '-rz', commit]))) {
      const [, mode, path] = /^(100\d+) [^\t]*\t(.*)$/s.exec(entry) ?? [];
      if (path)
        files.push({
          path,
          base64: (await readCommitted(this.checkout, commit, path))?.toString('base64') ?? '',
          isExecutable: mode === '100755',
        });
    }
    return files;
  }

  /** Makes these files the whole of it. Gives the head. */
  async replaceWith(files: SourceFile[], message: string): Promise<string> {
    const { path } = this.checkout;
    mkdirSync(path, { recursive: true });
    await git(this.checkout, ['init', '--quiet', '--initial-branch=main']);
    const scratch = mkdtempSync(`${path}.new-`);
    try {
      for (const file of files) {
        const target = join(scratch, 'files', file.path);
        mkdirSync(dirname(target), { recursive: true });
        writeFileSync(target, file.base64, { encoding: 'base64', mode: file.isExecutable ? 0o755 : 0o644 });
      }
      const staging = this.withWorkTree(join(scratch, 'files'), join(scratch, 'index'));
      await git(staging, ['add', '--all', '--force']);
      const [tree, head] = [await git(staging, ['write-tree']), await this.head()];
      return head && tree === (await treeOf(this.checkout, head)) ? head : await this.advance(tree, message);
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }

  async restore(commit: string, subject: string): Promise<string> {
    return this.advance(await treeOf(this.checkout, commit), `${subject}\n\n${RESTORES}: ${commit}`);
  }

  /** The commit that made this one's content: the newest change that has not been taken back. */
  async originOf(commit: string): Promise<{ commit: string; subject: string }> {
    const [subject = '', restored] = (
      await git(this.checkout, ['show', '--no-patch', `--format=%s%n%(trailers:key=${RESTORES},valueonly)`, commit])
    ).split('\n');
    return /^[\da-f]{40,64}$/.test(restored ?? '') ? this.originOf(restored ?? '') : { commit, subject };
  }

  /** Writes a commit's files into a folder, and leaves what else is there, such as packages. */
  async checkOut(commit: string, folder: string): Promise<void> {
    mkdirSync(folder, { recursive: true });
    await git(this.withWorkTree(folder, `${folder}.index`), ['read-tree', '-u', '--reset', commit]);
  }

  private withWorkTree(folder: string, index: string): Checkout {
    const { path, env } = this.checkout;
    return { path: folder, env: { ...env, GIT_DIR: join(path, '.git'), GIT_WORK_TREE: '.', GIT_INDEX_FILE: index } };
  }

  private async advance(tree: string, message: string): Promise<string> {
    const head = await this.head();
    const args = ['commit-tree', '--no-gpg-sign', ...(head ? ['-p', head] : []), tree];
    const commit = await git(await withIdentity(this.checkout), args, { input: message });
    await git(this.checkout, ['merge', '--quiet', '--ff-only', '--no-verify-signatures', commit]);
    return commit;
  }
}
