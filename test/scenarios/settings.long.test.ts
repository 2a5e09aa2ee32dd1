import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { openDashboard } from '../support/dashboard.ts';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const NEVER_SOON = '0 0 29 2 *';

const set = (key, value, more = {}) => box.api.call('config.set', { key, value, ...more });
const refusalOf = (call) =>
  call.then(
    () => expect.unreachable(),
    ({ code, message, fields }) => ({ code, message, fields }),
  );

/** A project on the demo engine, with an agent. The home's config is put back afterwards. */
async function create(files = {}) {
  const project = await Project.create(box, { '.muxcrew/agents/critic.md': 'Be strict.', ...files });
  await project.json(['project', 'add']);
  await project.configure('engine', 'demo');
  const before = readFileSync(box.home.config);
  onTestFinished(() => writeFileSync(box.home.config, before));
  return { project, folder: project.path };
}

test('a number is read as people write it, and refused if it could mean two things', async () => {
  await create();
  const amounts = { $12: 12, '12 dollars': 12, '12.50 USD': 12.5, '1,000': 1000, '$1,200.50': 1200.5, '1e2': 100 };
  for (const [typed, usd] of Object.entries(amounts)) expect((await set('daily_cap_usd', typed)).value).toBe(usd);
  expect((await set('max_tool_calls', '1,000')).value).toBe(1000);
  for (const [key, typed, words] of [
    ['daily_cap_usd', '1,5', '"1,5" can be read in two ways. Write it like 1500 or 1.5.'],
    ['daily_cap_usd', '$1.000', '"$1.000" can be read in two ways. Write it like 1500 or 1.5.'],
    ['daily_cap_usd', '12 euros', 'Give US dollars, like 2.50.'],
    ['daily_cap_usd', '-1', 'It cannot be below 0.'],
    ['max_concurrent', '2.5', 'This must be a whole number.'],
    ['max_concurrent', '$2', 'This must be a number.'],
  ])
    expect((await refusalOf(set(key, typed))).fields).toEqual({ value: words });
  expect(await box.json(['config', 'get', 'daily_cap_usd'])).toBe(100);
});

test('a name that stands for nothing is refused with a suggestion, under every key', async () => {
  const { folder } = await create();
  const before = readFileSync(box.home.config, 'utf8');
  for (const [key, value, words, more] of [
    ['engine', 'cluade', 'Did you mean claude?'],
    ['engine', 'cluade', 'Did you mean claude?', { folder }],
    [`projects."${folder}".engine`, 'cluade', 'Did you mean claude?'],
    [`projects."${folder}x".check`, 'true', `Did you mean ${folder}?`],
    ['reviewer', 'nobdy', 'There is no agent "nobdy"'],
    ['reviewer', 'critc', 'Did you mean critic?', { folder }],
    ['model', 'scriptde', 'Did you mean scripted?', { folder }],
    ['tiers.cluade.easy', 'haiku', 'Did you mean claude?'],
    ['tiers.claude.easy', 'gpt-5.5', 'Claude Code is not known to have a model "gpt-5.5"'],
    ['tiers', '{"claude": {"easy": "hiaku"}}', 'Did you mean haiku?'],
    ['agents.writer.engine', 'codx', 'Did you mean codex?'],
    ['teams.t.members', '["a", {"name": "b", "agent": "critc"}]', 'Did you mean critic?', { folder }],
    ['orchestrate', 'ways.md', 'There is no file "ways.md"', { folder }],
    ['mode', 'yolo', 'must be one of reviewed'],
  ]) {
    const { message, fields } = await refusalOf(set(key, value, more));
    expect(message).toContain(words);
    expect(fields.value).toContain(words);
    expect(fields.value).not.toMatch(/muxcrew |--force/);
  }
  expect(readFileSync(box.home.config, 'utf8')).toBe(before);
  expect((await set('plugins.later.size', '1')).warning).toContain('No plugin "later"');
});

test('a model that is only priced is taken, and an unknown one needs --force', async () => {
  const { project } = await create();
  for (const model of ['sonnet', 'claude-sonnet-4-5', 'claude-sonnet-4-5-20250929', 'opus[1m]'])
    expect((await set('tiers.claude.medium', model)).value).toBe(model);
  const command = ['config', 'set', '--project', 'model', 'brand-new'];
  expect((await project.muxcrew(command)).stderr).toContain('add --force');
  expect((await project.json([...command, '--force'])).value).toBe('brand-new');
  const { stderr } = await project.muxcrew(['config', 'set', '--project', 'engine', 'codex']);
  expect(stderr).toContain('Check the model too');
});

test('a stored config with names that are gone opens, and its other keys can be changed', async () => {
  const { project } = await create();
  appendFileSync(box.home.config, 'reviewer = "gone"\nmodel = "gone"\n[tiers.gone]\neasy = "gone"\n');
  await project.configure('check', 'true');
  expect(await project.json(['config', 'list', '--project'])).toMatchObject({ reviewer: 'gone', check: 'true' });
  await project.json(['config', 'unset', 'tiers.gone.easy']);
});

test('an edit of a setting that was changed meanwhile is refused, and one of two at once wins', async () => {
  await create();
  await set('daily_cap_usd', '$5', { was: null });
  expect(await refusalOf(set('daily_cap_usd', '7', { was: null }))).toMatchObject({
    code: 'conflict',
    fields: { value: 'This was changed elsewhere. It is now 5.' },
  });
  const both = await Promise.allSettled(['8', '9'].map((value) => set('daily_cap_usd', value, { was: '5' })));
  expect(both.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
});

test("a project's own value is told from an inherited one, in the command line and the dashboard", async () => {
  const { project, folder } = await create({ '.muxcrew/config.toml': 'merge_strategy = "merge"\n' });
  await set('job_budget_usd', '5');
  const { stdout } = await project.muxcrew(['config', 'list', '--project']);
  expect(stdout).toContain('job_budget_usd = 5  # from your settings for all projects');
  expect(stdout).toContain(`merge_strategy = "merge"  # from the repository's`);
  expect(stdout).toContain('engine = "demo"\n');

  const dashboard = await openDashboard(box, project);
  await dashboard.press(',');
  await dashboard.shows('engines  tiers');
  await dashboard.press('Tab', 'Tab', 'Tab');
  await dashboard.shows('allow_full_auto');
  await dashboard.press('G', 'k');
  await dashboard.shows(/job_budget_usd +5 \(from your settings for all projects\)/);
  await dashboard.press('Enter');
  await dashboard.shows('Left empty: 5');
  await set('job_budget_usd', '3', { folder });
  await dashboard.type('$5');
  await dashboard.shows('│ $5');
  await dashboard.press('Enter');
  await dashboard.shows(/It is now 3\.[\s\S]*Yours: \$5/);
  await dashboard.press('Enter');
  await dashboard.shows(/job_budget_usd +5 +│/);
  await set('job_budget_usd', '50');
  await dashboard.shows('Without it: 50');
  expect(await project.json(['config', 'get', '--project', 'job_budget_usd'])).toBe(5);
  await dashboard.press('x');
  await dashboard.shows(/job_budget_usd +50 \(from/);

  await dashboard.press('g', 'j', 'j', 'j', 'Enter');
  await dashboard.shows(/scripted[\s\S]*Another model/);
  await dashboard.press('Down', 'Enter');
  await dashboard.hides('Another model');
  await dashboard.type('brand-new');
  await dashboard.shows('│ brand-new');
  await dashboard.press('Enter');
  await dashboard.shows('Save it anyway?');
  await dashboard.press('Enter');
  await dashboard.shows(/model +brand-new/);
});

test('a routine keeps two edits of different fields, and refuses a stale one and each wrong value at its field', async () => {
  const { project, folder } = await create();
  const which = { folder, name: 'nightly' };
  const fresh = { ...which, kind: 'chat', cron: NEVER_SOON, zone: 'UTC', prompt: 'first' };
  const was = await box.api.call('routines.add', {
    ...fresh,
    agent: 'critic',
    engine: 'demo',
    model: 'scripted',
    budget: 2,
  });
  const edit = (change) => box.api.call('routines.edit', { ...which, ...change });
  await edit({ prompt: 'second', was });
  expect(await edit({ zone: 'Asia/Tokyo', was })).toMatchObject({ prompt: 'second', zone: 'Asia/Tokyo' });
  expect(await refusalOf(edit({ prompt: 'first', was }))).toMatchObject({
    code: 'conflict',
    fields: { prompt: 'This was changed elsewhere. It is now "second".' },
  });
  expect((await refusalOf(edit({ agent: null, was: { agent: 'other' } }))).code).toBe('conflict');
  expect((await refusalOf(edit({ model: 'other', was: { model: null } }))).code).toBe('conflict');

  for (const [field, value, words] of [
    ['prompt', ' ', 'The prompt is empty'],
    ['cron', '', 'five fields'],
    ['zone', 'Mars/Base', 'no time zone'],
    ['askMinutes', 5000, 'from 0 to 1,440 minutes'],
    ['engine', 'cluade', 'Did you mean claude?'],
    ['agent', 'critc', 'Did you mean critic?'],
    ['model', 'scriptde', 'Did you mean scripted?'],
  ])
    expect((await refusalOf(edit({ [field]: value }))).fields[field]).toContain(words);
  expect((await refusalOf(box.api.call('routines.add', fresh))).fields).toEqual({
    name: 'There is a routine nightly already. Choose another name.',
  });

  const emptied = await project.json([
    ...'routine edit nightly --agent none --engine none --model none --budget none'.split(' '),
  ]);
  expect(['agent', 'engine', 'model', 'budget'].filter((key) => key in emptied)).toEqual([]);
  expect((await project.json(['routine', 'edit', 'nightly', '--model', 'new', '--force'])).model).toBe('new');
});

test("the dashboard picks a routine's zone, and asks before it overwrites a newer schedule", async () => {
  const { project, folder } = await create();
  const which = { folder, name: 'weekly' };
  await box.api.call('routines.add', { ...which, kind: 'chat', cron: NEVER_SOON, zone: 'UTC', prompt: 'Hi.' });
  const stored = async () => (await box.api.call('routines.list', { folder }))[0];
  const dashboard = await openDashboard(box, project);
  async function choose(title, typed) {
    await dashboard.shows(title);
    await dashboard.type(typed);
    await dashboard.shows(`│ ${typed}`);
    await dashboard.press('Enter');
  }
  await dashboard.press('R');
  await dashboard.shows('e edit');
  await dashboard.press('e');
  await choose('Edit weekly', 'time z');
  await choose('╭ Time zone', 'tokyo');
  await expect.poll(stored).toHaveProperty('zone', 'Asia/Tokyo');

  await dashboard.press('e');
  await choose('Edit weekly', 'sched');
  await dashboard.shows('Minute, hour');
  await box.api.call('routines.edit', { ...which, cron: '1 0 29 2 *' });
  await dashboard.press('C-u');
  await choose('Minute, hour', '2 0 29 2 *');
  await dashboard.shows(/It is now "1 0 29 2 \*"[\s\S]*Yours: 2 0 29 2/);
  expect(await stored()).toHaveProperty('cron', '1 0 29 2 *');
  await dashboard.press('Enter');
  await expect.poll(stored).toHaveProperty('cron', '2 0 29 2 *');
});

test("a team's leader can be emptied, and a stale edit or a wrong member is refused at its field", async () => {
  const { project, folder } = await create();
  const save = (change) => box.api.call('teams.save', { folder, name: 't', ...change });
  const was = await project.json(['team', 'new', 't', 'lead', 'coder', '--leader', 'coder']);
  expect((await save({ leader: null, was })).leader).toBe('lead');
  await save({ members: [...was.members, { name: 'tester' }], was });
  expect((await refusalOf(save({ members: was.members, was }))).code).toBe('conflict');

  for (const [member, field, words] of [
    [{ engine: 'cluade' }, 'engine', 'Did you mean claude?'],
    [{ agent: 'critc' }, 'agent', 'Did you mean critic?'],
    [{ model: 'scriptde' }, 'model', 'Did you mean scripted?'],
    [{ model: 'scripted', tier: 'easy' }, 'model', 'only one of the two'],
    [{ name: '' }, 'name', 'A name is made of'],
  ]) {
    const { fields } = await refusalOf(save({ members: [{ name: 'lead' }, { name: 'coder', ...member }] }));
    expect(fields[`members.1.${field}`]).toContain(words);
  }
  expect((await refusalOf(save({ isNew: true, members: was.members }))).fields).toHaveProperty('name');
  expect((await project.json(['team', 'ls']))[0].members).toHaveLength(3);
});
