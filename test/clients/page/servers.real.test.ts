import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../../support/project.ts';
import { startProgram } from '../../support/servers.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

test('the real ntfy shows a decision with its title and link', async () => {
  const ntfy = await startProgram(box, 'ntfy', (host) => ({ args: ['serve', '--listen-http', host] }));
  await box.json(['config', 'set', 'notices.ntfy', `${ntfy}/crew`]);
  await box.json(['config', 'set', 'notices.wait_seconds', '1']);
  await box.json(['phone', 'notify']);
  const project = await Project.create(box);
  const { id } = await box.decision(await project.run([{ run: 'touch a.txt' }], ['--title', 'Ärger & more']));
  const last = async () =>
    JSON.parse((await (await fetch(`${ntfy}/crew/json?poll=1`)).text()).trim().split('\n').at(-1));
  await expect.poll(last).toMatchObject({
    title: expect.stringMatching(/^Ärger & more · project/),
    message: 'Run this command?',
    click: expect.stringContaining(`/inbox/${id}`),
  });
});

test('behind the real Caddy, with compression on, a device pairs and gets each event as it happens', async () => {
  const { url: own } = await box.json(['up']).then(() => box.api.call('daemon.status', {}));
  const proxy = await startProgram(box, 'caddy', (host) => {
    const site = `http://${host} {\nbind 127.0.0.1\nencode gzip\nreverse_proxy ${own}\n}`;
    new Project(box, box.root).write({ Caddyfile: `{\nadmin off\n}\n${site}\n` });
    return { args: ['run'] };
  });
  await box.json(['config', 'set', 'web.url', proxy]);
  const { code, link } = await box.json(['phone']);
  expect([link.startsWith(proxy), await (await fetch(proxy)).text()]).toEqual([
    true,
    expect.stringContaining('<script'),
  ]);
  const headers = { origin: proxy, 'content-type': 'application/json' };
  const paired = await fetch(`${proxy}/api/pair`, {
    method: 'POST',
    headers,
    body: JSON.stringify({ code, name: 'A phone' }),
  });
  const stream = await fetch(`${proxy}/api/events`, {
    headers: { authorization: `Bearer ${(await paired.json()).token}` },
  });
  const reader = stream.body.pipeThrough(new TextDecoderStream()).getReader();
  onTestFinished(() => reader.cancel().catch(() => {}));
  const project = await Project.create(box);
  const { id } = await box.decision(await project.run([{ run: 'touch a.txt' }]));
  let seen = '';
  for (let isOver = false; !isOver && !seen.includes(id); ) {
    const { done, value = '' } = await reader.read();
    [isOver, seen] = [done, seen + value];
  }
  expect(seen).toContain(id);
});
