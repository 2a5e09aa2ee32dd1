import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { editorThat, openDashboard } from '../../support/dashboard.ts';
import { Project } from '../../support/project.ts';
import { eventually } from '../../support/sandbox.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();
const named = (name, body = 'Do it.') => `---\nname: ${name}\n---\n${body}\n`;

test.for(['agent', 'skill'])('one %s never takes the name or the file of another', async (noun) => {
  const { path: folder } = await Project.create(box);
  const save = (name, text, more) => box.api.call(`${noun}s.save`, { folder, name, text, ...more });
  const taken = { fields: { text: expect.stringContaining('has the name One already') } };
  await save('one', named('one'), { isNew: true });
  await expect(save('two', named('One'), { isNew: true })).rejects.toMatchObject(taken);
  await save('two', named('three'), { isNew: true });
  await expect(save('three', named('One'))).rejects.toMatchObject(taken);
  for (const name of ['one', 'two', 'three'])
    await expect(save(name, named('four'), { isNew: true })).rejects.toMatchObject({
      fields: { name: expect.stringContaining('has this name') },
    });
  const file = `${box.path()}.md`;
  writeFileSync(file, named('one'));
  expect((await box.muxcrew([noun, 'new', 'five', '--file', file])).stderr).toContain('has the name one already');
  const { items, faults } = await box.api.call(`${noun}s.list`, { folder });
  expect([items.map(({ name }) => name), faults]).toEqual([['one', 'three'], []]);

  const race = await Promise.allSettled(
    ['A', 'B'].map((body) => save('one', named('one', body), { was: named('one') })),
  );
  expect(race.map(({ reason }) => reason?.code).sort()).toEqual(['conflict', undefined]);
  await box.api.call(`${noun}s.remove`, { folder, name: 'three' });
  await expect(save('three', named('three', 'A'), { was: named('three') })).rejects.toThrow('removed or renamed');
});

test('a workflow never takes the name of another, and is found by its file after a change of name', async () => {
  const steps = 'steps:\n  - id: a\n    prompt: Hi\n';
  const project = await Project.create(box, { '.muxcrew/workflows/old.yaml': steps, '.muxcrew/workflows/z.yaml': '' });
  const folder = project.path;
  const save = (name, text, was = null) => box.api.call('workflows.save', { folder, name, text, was });
  await expect(save('alpha', `name: old\n${steps}`)).rejects.toMatchObject({
    fields: { text: expect.stringContaining('old.yaml has the name old already') },
  });
  const beta = `name: beta\n${steps}`;
  await save('alpha', beta);
  expect(await box.api.call('workflows.source', { folder, name: 'alpha' })).toMatchObject({ name: 'beta', text: beta });
  await expect(save('alpha', steps)).rejects.toMatchObject({ code: 'conflict' });
  await save('alpha', `${beta}# Again\n`, beta);
  for (const name of ['alpha', 'beta'])
    await expect(box.api.call('workflows.source', { folder, name, isNew: true })).rejects.toMatchObject({
      fields: { name: expect.stringContaining('alpha.yaml has this name') },
    });
  await save('z', steps, '');
  expect((await project.json(['workflow', 'ls'])).map(({ name, fault }) => fault ?? name)).toEqual([
    'beta',
    'old',
    'z',
  ]);
});

test('a note that has changed is not overwritten', async () => {
  const { path: folder } = await Project.create(box);
  const { id } = await box.api.call('brain.save', { folder, text: 'first' });
  await box.api.call('brain.save', { folder, id, text: 'second', was: 'first' });
  await expect(box.api.call('brain.save', { folder, id, text: 'third', was: 'first' })).rejects.toThrow('has changed');
});

test("the dashboard's editor gets both versions of a file that changed while it was open", async () => {
  const file = '.muxcrew/agents/critic.md';
  const project = await Project.create(box, { [file]: 'Be kind.\n' });
  const line = `if grep -q '<<<' "$1"; then grep '^Be' "$1" > "$1.new"; mv "$1.new" "$1"
    else echo 'Be brief.' > "$1"; echo 'Be strict.' > '${project.path}/${file}'; fi`;
  const dashboard = await openDashboard(box, project, { env: { EDITOR: editorThat(box, line) }, columns: 200 });
  await dashboard.type('A');
  await dashboard.shows('Be kind.');
  await dashboard.type('e');
  await dashboard.shows('has changed since');
  expect(project.read(file)).toBe('Be strict.\n');
  await dashboard.type('e');
  await eventually(() => project.read(file) === 'Be brief.\nBe strict.\n');
});
