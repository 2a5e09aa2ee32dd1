import { symlinkSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import which from 'which';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

test('with Git LFS, an agent gets real files, and pointers are what is saved and lands', async () => {
  symlinkSync(which.sync('git-lfs'), `${box.bin}/git-lfs`);
  const project = await Project.create(box);
  await project.git('lfs', 'install', '--local');
  await project.commit({ '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n', 'old.bin': 'old' });
  const job = await project.reviewed({ 'new.bin': 'new', 'old.bin': 'a slip' });
  await project.json(['undo', job.id]);
  expect(project.worktree(await box.reach(job, 'review')).read('old.bin')).toBe('old');
  await project.json(['merge', job.id]);
  expect([project.read('new.bin'), await project.git('show', 'main:new.bin')]).toEqual([
    'new',
    expect.stringContaining('oid sha256:'),
  ]);
});

test('what lands is signed, and so is its revert', async () => {
  symlinkSync(which.sync('ssh-keygen'), `${box.bin}/ssh-keygen`);
  const [project, key, signers] = [await Project.create(box), box.path('key'), box.path()];
  await box.exec('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  writeFileSync(signers, `test@example.com ${(await box.exec('cat', [`${key}.pub`])).stdout}\n`);
  for (const setting of [
    ['gpg.format', 'ssh'],
    ['user.signingKey', key],
    ['commit.gpgSign', 'true'],
    ['gpg.ssh.allowedSignersFile', signers],
  ])
    await project.git('config', ...setting);
  const job = await project.reviewed({ 'a.txt': 'a' });
  await project.json(['merge', job.id]);
  await project.json(['revert', job.id]);
  expect(await project.git('log', '--format=%G?')).toBe('G\nG\nN');
});
