import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { exchange } from '../../../src/core/api/exchange.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

async function create(key, input) {
  const authorization = `Bearer ${readFileSync(box.home.token, 'utf8').trim()}`;
  const headers = { authorization, 'content-type': 'application/json', 'idempotency-key': key };
  const { status, body } = await exchange(box.home.apiSocket, '/api/jobs/create', headers, JSON.stringify(input));
  return { status, ...JSON.parse(body) };
}

test('requests with one key make one job, also when they come at once, and a refusal leaves the key free', async () => {
  const project = await Project.create(box);
  await project.json(['project', 'add']);
  const job = { folder: project.path, brief: 'Once', engine: 'demo', backlog: true };
  expect(await create('a', { ...job, agent: 'nobody' })).toMatchObject({ status: 404 });
  const replies = await Promise.all([1, 2, 3].map(() => create('a', job)));
  expect(await create('a', { ...job, brief: 'Twice' })).toMatchObject({ status: 409, code: 'repeated' });
  expect(await create('k'.repeat(201), job)).toMatchObject({ code: 'invalid' });
  const made = (await box.api.call('jobs.list', { folder: project.path })).map(({ id }) => id);
  expect(replies.map(({ id }) => [id])).toEqual([made, made, made]);
});

test('an edit of a job is refused where it would overwrite a newer one, and nowhere else', async () => {
  const { id } = await (await Project.create(box)).run([], ['--backlog', '--title', 'Old']);
  const edit = (changes) => box.api.call('jobs.edit', { id, ...changes });
  await edit({ title: 'Theirs', budget: 2, check: 'true' });
  await expect(
    edit({ title: 'Mine', budget: 3, check: 'false', was: { title: 'Old', budget: null, check: null } }),
  ).rejects.toMatchObject({
    code: 'conflict',
    fields: {
      title: 'This was changed elsewhere. It is now "Theirs".',
      budget: expect.any(String),
      check: expect.any(String),
    },
  });
  const was = { title: 'Old', priority: 'normal', budget: 2, after: [], plan: false };
  expect(await edit({ priority: 'high', budget: null, after: [], plan: true, was })).toMatchObject({
    title: 'Theirs',
    priority: 'high',
    budgetUsd: null,
  });
});
