import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { STAND_IN_IDENTITY } from '../../../src/system/git/identity.ts';
import { git } from '../../../src/system/git/run.ts';
import { follow, settle } from '../../../src/system/git/transfer/follow.ts';
import { readState } from '../../../src/system/git/transfer/state.ts';
import { privateFolder } from '../../../src/system/git/worktree.ts';

/** A worktree with the files a and b, and a step that would change a. */
async function prepare() {
  const root = mkdtempSync(join(tmpdir(), 'mc-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const repo = {
    path: root,
    env: { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: '1', ...STAND_IN_IDENTITY },
  };
  const worktree = { ...repo, path: join(root, 'job') };
  for (const args of ['init -q', 'commit -q --allow-empty -m First', 'worktree add -q job'])
    await git(repo, args.split(' '));
  const write = (files) => Object.entries(files).map(([name, text]) => writeFileSync(join(worktree.path, name), text));
  write({ a: 'new', b: 'old' });
  const to = await readState(worktree, 'job');
  write({ a: 'old' });
  const step = { id: 'step', branch: 'job', from: await readState(worktree, 'job'), to };
  return {
    worktree,
    step,
    write,
    read: () => ['a', 'b'].map((name) => readFileSync(join(worktree.path, name), 'utf8')),
  };
}

test('what somebody has written meanwhile stays: beside the step, or in place of it', async () => {
  const beside = await prepare();
  beside.write({ b: 'theirs' });
  expect([await follow(beside.worktree, beside.step), beside.read(), await settle(beside.worktree)]).toEqual([
    true,
    ['new', 'theirs'],
    'step',
  ]);
  const same = await prepare();
  same.write({ a: 'theirs' });
  expect([await follow(same.worktree, same.step), same.read(), await settle(same.worktree)]).toEqual([
    false,
    ['theirs', 'old'],
    null,
  ]);
});

test('a branch that has moved meanwhile is not moved back', async () => {
  const { worktree, step } = await prepare();
  const head = await git(worktree, ['commit-tree', '-m', 'Ours', step.to.tree]);
  await git(worktree, ['commit', '-q', '--allow-empty', '-m', 'Theirs']);
  expect(await follow(worktree, { ...step, to: { ...step.to, head, tip: head } })).toBe(false);
  expect(await git(worktree, ['log', '-1', '--format=%s'])).toBe('Theirs');
});

test('a step that was cut short is ended, and one that cannot be written leaves all as it was', async () => {
  const { worktree, step, write, read } = await prepare();
  writeFileSync(join(privateFolder(worktree.path), 'muxcrew-following'), JSON.stringify(step));
  write({ a: 'ne' });
  expect([await settle(worktree), read()]).toEqual(['step', ['new', 'old']]);

  const blob = await git(worktree, ['rev-parse', `${step.from.tree}:a`]);
  const tree = await git(worktree, ['mktree'], {
    input: ['a', 'x'.repeat(300)].map((name) => `100644 blob ${blob}\t${name}\n`).join(''),
  });
  await expect(
    follow(worktree, { id: 'next', branch: 'job', from: step.to, to: { ...step.to, tree } }),
  ).rejects.toThrow('too long');
  expect([await settle(worktree), read()]).toEqual(['step', ['new', 'old']]);
});
