import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

const SERVER = `require('http').createServer((_, response) => response.end(require('fs').readFileSync('a.txt'))).listen(process.env.PORT, process.env.HOST)`;
const previewOf = async ({ id }) => (await box.api.call('jobs.get', { id })).preview;

test("a preview serves a job's files while its agent goes on; there are three at most, and each ends with its job", async () => {
  const project = await Project.create(box, { 'serve.cjs': SERVER });
  await project.configure('dev', 'node serve.cjs');
  const jobs = await Promise.all(
    ['one', 'two', 'three', 'four'].map((content) => project.reviewed({ 'a.txt': content })),
  );
  const [{ preview }] = await Promise.all(jobs.slice(0, 3).map(({ id }) => project.json(['preview', id])));
  expect((await project.muxcrew(['preview', jobs[3].id])).stderr).toContain('3 previews are running');
  expect([await (await fetch(preview.url)).text(), preview.reason, await box.windowOf(preview)]).toEqual([
    'one',
    'serving',
    expect.stringMatching(/^@/),
  ]);

  await project.json(['say', jobs[0].id, project.message([{ write: 'a.txt', content: 'changed' }])]);
  await box.reach(jobs[0], 'review');
  await box.killDaemon();
  expect(await (await fetch(preview.url)).text()).toBe('changed');
  await project.json(['merge', jobs[0].id]);
  await expect(fetch(preview.url)).rejects.toThrow();
  for (const { id } of jobs.slice(1, 3))
    expect((await project.json(['preview', id, '--stop'])).preview.reason).toBe('stopped by you');
});

test('a dev script is found, one that listens widely is flagged, an idle one stops, and a failure is shown', async () => {
  const project = await Project.create(box, {
    'serve.cjs': SERVER.replace('process.env.HOST', '"0.0.0.0"'),
    'package.json': '{"scripts":{"dev":"node serve.cjs"}}',
  });
  // In the sandbox, a server is reached through loopback only.
  await project.configure('sandbox', false);
  const job = await project.reviewed({ 'a.txt': 'a' });
  expect((await project.muxcrew(['preview', job.id])).stdout).toContain('open to the network');
  await project.configure('preview_idle_seconds', 1);
  await eventually(async () => (await previewOf(job)).reason === 'stopped after 1s without a visit');

  await project.configure('dev', 'echo no such module; exit 3');
  expect((await project.muxcrew(['preview', job.id])).stderr).toMatch(
    /did not start: The preview exited with code 3:\s+no such module/,
  );
});

test('a container is published on loopback only, and removed at the end', async () => {
  const calls = box.path();
  writeFileSync(
    `${box.bin}/docker`,
    `#!/bin/sh\necho "$*" >> ${calls}\ncase "$*" in run*) sleep 600;; *up*) cat "$MUXCREW_PORTS" >> ${calls}; sleep 600;; esac\n`,
    { mode: 0o755 },
  );
  const project = await Project.create(box, { Dockerfile: 'FROM scratch\nEXPOSE 80\n' });
  const job = await project.reviewed({ 'a.txt': 'a' });
  const logged = (text) => eventually(() => existsSync(calls) && readFileSync(calls, 'utf8').includes(text), text);
  const startAndAllow = async () => {
    await box.api.call('previews.start', { id: job.id });
    const asked = await eventually(async () =>
      (await project.json(['inbox'])).find(({ kind }) => kind === 'permission'),
    );
    expect(JSON.stringify(asked)).toContain('outside the sandbox');
    await project.json(['approve', asked.id]);
  };
  await startAndAllow();
  await logged(`-p 127.0.0.1:${job.port}:80 muxcrew-${job.id}`);
  await project.json(['preview', job.id, '--stop']);
  await logged(`rm --force muxcrew-${job.id}`);

  project.worktree(job).write({
    'compose.yaml':
      'services:\n  db: {image: postgres, ports: ["5432:5432"]}\n  app: {build: ., ports: ["8080:3000"]}\n',
  });
  await startAndAllow();
  await logged(
    `ports: !override []\n  "app":\n    container_name: !reset null\n    ports: !override ["127.0.0.1:${job.port}:3000"]`,
  );
  await project.json(['cancel', job.id]);
  await logged('down --timeout 1');
});
