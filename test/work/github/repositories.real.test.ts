import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { GitHubStandIn } from '../../support/github.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';
import { useRemotes } from './remotes.ts';

const github = new GitHubStandIn();
const box = useSandbox({ env: await github.start() });
const remotes = useRemotes(box, github);

async function createPair(names) {
  const parent = box.path('code');
  const [app, lib] = await Promise.all(
    names.map(async (name) => {
      const origin = await remotes.host(`acme/${name}`, await Project.create(box));
      const pull = () => github.pulls.findLast(({ repository }) => repository === `acme/${name}`);
      async function squash() {
        const branch = pull().head.split(':')[1];
        const commit = await origin.git('commit-tree', '-m', 'Squashed', '-p', 'main', `${branch}^{tree}`);
        await origin.git('update-ref', 'refs/heads/main', commit);
        Object.assign(pull(), { state: 'closed', merged: true, merge_commit_sha: commit });
        return commit;
      }
      return Object.assign(await remotes.clone(`acme/${name}`, parent), { origin, pull, squash });
    }),
  );
  return { app, lib };
}

const writing = (files) => Object.entries(files).map(([write, content]) => ({ write, content }));

test('each changed repository gets a linked pull request, and the job is done when all have merged', async () => {
  const { app, lib } = await createPair(['app', 'lib']);
  const say =
    'Done. <pull-request>Want two\n\nIn the app.</pull-request> <pull-request lib>Give two</pull-request lib>';
  const steps = [...writing({ 'a.txt': '2', '../lib/b.txt': '2' }), { say }];
  const job = await box.reach(await app.run(steps, ['--also', '../lib']), 'review');
  const sync = () => app.json(['pr', 'show', job.id]);

  lib.write({ '.git/hooks/pre-push': '#!/bin/sh\necho Not today; exit 1\n' });
  expect((await app.muxcrew(['pr', 'open', job.id])).stderr).toContain('the pre-push hook of lib refuses');
  expect([await app.origin.git('branch', '--list', job.branch), github.pulls]).toEqual(['', []]);
  rmSync(`${lib.path}/.git/hooks/pre-push`);

  github.losesAnswerTo = /lib\/pulls$/;
  expect((await app.muxcrew(['pr', 'open', job.id])).stderr).toContain('was not published');
  github.losesAnswerTo = undefined;
  const { stdout } = await app.muxcrew(['pr', 'open', job.id]);
  expect(github.pulls).toMatchObject([
    { title: 'Want two', body: expect.stringMatching(/^In the app\.[\s\S]*acme\/lib\/pull\/2/) },
    { title: 'Give two', body: expect.stringContaining('acme/app/pull/1') },
  ]);
  expect(stdout).toMatch(/#1 of app is open\s+pull request #2 of lib is open\s+\S+app\/pull\/1\s+\S+lib\/pull\/2/);

  github.lists['pulls/2/comments'] = [{ id: 1, body: 'Three!', author_association: 'MEMBER', path: 'b.txt', line: 1 }];
  box.script('on ../lib/b.txt:1', writing({ '../lib/b.txt': '3' }));
  await sync();
  expect((await box.decision(job, 'merge')).title).toContain('Push this to pull requests #1 of app and #2 of lib');
  await app.json(['pr', 'open', job.id]);
  expect(app.pull().body.match(/pull\/2/g)).toHaveLength(1);

  const next = await app.run([{ say: 'Nothing to do.' }], ['--after', job.id]);
  const first = await app.squash();
  expect(await sync()).toMatchObject({
    state: 'review',
    reason: `pull request #1 of app has merged\npull request #2 of lib is open\nPart of it has landed, on main of app as ${first.slice(0, 8)}. The rest has not.`,
  });
  lib.write({ 'b.txt': 'in the way' });
  const second = await lib.squash();
  const done = await sync();
  expect([done.state, done.repositories.map(({ landed }) => landed)]).toEqual(['done', [[first], [second]]]);
  expect(done.reason).toMatch(
    /#1 of app, and as \w+, by pull request #2 of lib; your main of lib does not have it yet, so pull$/,
  );
  expect((await app.json(['show', next.id])).reason).toContain('your base does not have it yet');
  await lib.git('clean', '-qf');
  await lib.git('pull', '--quiet');
  await sync();
  await box.reach(next, 'waiting', 'done');
  expect([app.read('a.txt'), lib.read('b.txt')]).toEqual(['2', '3']);
});

test('a later approval opens one where there is none, or where it has merged, and a closed one is said', async () => {
  const { app, lib } = await createPair(['site', 'core']);
  const job = await app.reviewed({ '../core/b.txt': '1' }, ['--also', '../core']);
  const sync = () => app.json(['pr', 'show', job.id]);
  async function change(files) {
    await app.json(['say', job.id, app.message(writing(files))]);
    return (await box.decision(job, 'merge')).title;
  }
  await app.json(['pr', 'open', job.id]);
  expect(app.pull()).toBeUndefined();
  expect(await change({ 'a.txt': '1' })).toMatch(
    /^Push this to pull request #\d of core, and open a pull request into main of site/,
  );
  await app.json(['pr', 'open', job.id]);

  const merged = lib.pull();
  await lib.squash();
  await sync();
  expect(await change({ '../core/c.txt': '1' })).toContain('open a pull request into main of core');
  // The squash left the job's commits out of the base's history.
  expect((await app.muxcrew(['pr', 'open', job.id])).stderr).toContain('made anew');
  await box.decision(job, 'merge');
  await app.json(['pr', 'open', job.id]);
  expect(lib.pull()).not.toBe(merged);
  expect(await lib.origin.git('diff', '--name-only', `main...${lib.pull().head.split(':')[1]}`)).toBe('c.txt');

  app.pull().state = 'closed';
  expect(await sync()).toMatchObject({
    state: 'review',
    reason: expect.stringMatching(/of site was closed without a merge\n.*of core is open/),
  });
  await lib.squash();
  expect(await sync()).toMatchObject({
    state: 'cancelled',
    reason: expect.stringMatching(/of site was closed.*\nPart of it has landed, on main of core as \w+ and \w+/),
  });
});
