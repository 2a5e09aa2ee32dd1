import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { editorThat } from '../support/dashboard.ts';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { openTerminal } from '../support/terminal.ts';
import { toolsOf } from '../support/tools.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

async function openWiki() {
  const project = await Project.create(box);
  await project.configure('engine', 'demo');
  const wiki = (...args) => project.json(['wiki', ...args]);
  const give = (input, ...args) => project.json(['wiki', ...args, '--file', '-'], { input });
  const history = async (page) => (await wiki('history', page)).map(({ state, by }) => `${state} ${by}`).reverse();
  return { project, wiki, give, history };
}
const proposal = (title) =>
  eventually(async () => (await box.json(['inbox'])).find((one) => one.title.includes(`"${title}"`)));

test('a page of the very title is the first hit, even if the title is too common a word to search for', async () => {
  const { wiki, give } = await openWiki();
  await give('Run the script.', 'new', 'Deploy');
  await give('Deploy, deploy and deploy.', 'new', 'Deploy to deploy');
  await give('Who we are.', 'new', 'About');
  expect(await wiki('search', 'deploy')).toMatchObject([{ name: 'deploy' }, { name: 'deploy-to-deploy' }]);
  expect(await wiki('search', 'About')).toMatchObject([{ name: 'about' }]);
});

test('pages form a tree with links, backlinks and search, and export as a folder that reads on its own', async () => {
  const { project, wiki, give } = await openWiki();
  await give('House rules.', 'new', 'Style', '--general');
  await give('\uFEFF# Releases\r\n\r\nSee @hot-fixes, @style and `@not-this`.\r\n', 'new', 'Releases');
  writeFileSync(join(project.path, 'a (1).txt'), 'attached');
  const { markdown } = await wiki('upload', 'a (1).txt');
  await give(`Deploying by hand. ${markdown} @"Releases"`, 'new', 'Hot fixes', '--parent', 'releases');
  expect(await wiki('show', 'Hot fixes')).toMatchObject({
    breadcrumbs: [{ name: 'releases' }],
    backlinks: [{ name: 'releases' }],
  });
  expect((await wiki('show', 'style')).backlinks).toHaveLength(1);
  expect(await wiki('search', 'deploy')).toMatchObject([{ name: 'hot-fixes' }]);
  expect((await box.json(['wiki', 'ls'])).map(({ name }) => name)).toEqual(['style']);
  expect((await project.muxcrew(['wiki', 'mv', 'releases', 'hot-fixes'])).stderr).toContain('cannot go under itself');

  const folder = box.path('export');
  await wiki('export', folder);
  expect(readFileSync(join(folder, 'releases.md'), 'utf8')).toBe(
    '# Releases\n\nSee [Hot fixes](releases/hot-fixes.md), [Style](_general/style.md) and `@not-this`.\n',
  );
  const [, file] = /\]\((\.\.\/_files[^)]*)\)/.exec(readFileSync(join(folder, 'releases/hot-fixes.md'), 'utf8'));
  expect(readFileSync(join(folder, 'releases', file), 'utf8')).toBe('attached');
  await wiki('rm', 'releases');
  expect((await wiki('show', 'hot-fixes')).breadcrumbs).toEqual([]);
  expect((await wiki('restore', 'releases')).state).toBe('published');
});

test('a stale save is refused and kept, and the editor opens with both versions', async () => {
  const { project, wiki, give, history } = await openWiki();
  await give('one', 'new', 'Notes');
  await give('theirs', 'edit', 'notes', '--base', '1');
  const stale = await project.muxcrew(['wiki', 'edit', 'notes', '--file', '-', '--base', '1'], { input: 'mine' });
  expect(stale.stderr).toMatch(/kept as revision 3[\s\S]*<<<<<<< yours\nmine\n=======\ntheirs/);
  expect([(await wiki('show', 'notes')).text, (await wiki('show', 'notes', '--revision', '3')).text]).toEqual([
    'theirs',
    'mine',
  ]);

  const editor = editorThat(
    box,
    `if grep -q '<<<' "$1"; then sed -i.old '/^[<=>]/d' "$1"; else echo typed > "$1"; echo meanwhile | muxcrew wiki edit notes -f - --base 2; fi`,
  );
  const terminal = await openTerminal(box, project.path);
  await terminal.enter(`EDITOR=${editor} muxcrew wiki edit notes`);
  await terminal.shows('revision 6');
  expect((await wiki('show', 'notes')).text).toBe('typed\nmeanwhile');
  expect((await history('notes')).filter((one) => one === 'stale person')).toHaveLength(2);
});

test('an agent only proposes: unreviewed until approved, rejected with a note, and warned about when the page moves', async () => {
  const { project, wiki, give, history } = await openWiki();
  const lines = ['a', 'b', 'c', 'd', 'e', 'f'].join('\n');
  const write = (text, ...flags) => wiki('write', project.message([{ say: `# Checkout\n\n${text}` }]), ...flags);
  await write(lines);
  const reader = await project.run([], ['--page', 'checkout']);
  expect((await box.taskOf(reader)).reference).toContain('(unreviewed');
  await box.killDaemon();
  const first = await proposal('Checkout');
  expect(first).toMatchObject({ kind: 'wiki', body: expect.stringContaining('+a\n+b') });
  await box.json(['approve', first.id]);

  await write('nonsense', '--page', 'checkout');
  await box.json(['deny', (await proposal('Checkout')).id, '--note', 'Too short.']);
  const writer = await write(`${lines}\nby agent`, '--page', 'checkout');
  expect((await box.taskOf(writer)).reference).toMatch(/\(published\)[\s\S]*Too short/);
  const before = await proposal('Checkout');
  await give(`by person\n${lines}`, 'edit', 'checkout', '--base', '1');
  const warned = await proposal('Checkout');
  expect(warned.title).toContain('has changed since the agent read it; this keeps');
  await give(`by person, again\n${lines}`, 'edit', 'checkout', '--base', '4');
  for (const flags of [[], ['--digest', before.digest], ['--digest', warned.digest]])
    expect((await box.muxcrew(['approve', before.id, ...flags])).stderr).toContain('nothing was done');
  const last = await proposal('Checkout');
  expect(last).toMatchObject({ id: before.id, editable: `by person, again\n${lines}\nby agent` });
  // A chat's buttons are known by their labels.
  expect(last.options[0].label).not.toBe(warned.options[0].label);
  const [, digest] = new RegExp(`approve ${last.id} --digest (\\w+)`).exec((await box.muxcrew(['inbox'])).stdout);
  await box.api.call('decisions.answer', { id: last.id, digest, role: 'approve', edited: 'settled' });
  expect((await wiki('show', 'checkout')).text).toBe('settled');
  expect(await history('checkout')).toEqual([
    'published agent',
    'rejected agent',
    'amended agent',
    'published person',
    'published person',
    'published person',
  ]);
});

test('a page that a comment names reaches the prompt, a tool can only propose, and a report is filed once', async () => {
  const { project, wiki, give } = await openWiki();
  await give('Money is in cents.', 'new', 'Money');
  const job = await project.run([{ waitFor: box.path() }], ['--backlog']);
  await project.json(['comment', job.id, 'Mind @money.']);
  await project.json(['start', job.id]);
  const tools = await toolsOf(box, job);
  expect((await box.taskOf(job)).reference).toMatch(/@money, revision 1 \(published\)[\s\S]*in cents/);
  expect((await tools.call('propose_page', { title: 'Money', text: 'Dollars.' })).text).toContain('give its revision');
  await tools.call('propose_page', { title: 'Money', text: 'Dollars.', base: 1 });
  await project.json(['cancel', job.id]);
  expect(await wiki('show', 'money')).toMatchObject({
    text: 'Money is in cents.',
    proposals: [(await proposal('Money')).id],
  });

  const report = await project.json(['research', project.message([{ say: '# Why it is slow\nThe index.' }])]);
  const filed = await Promise.all([wiki('file', report.id), wiki('file', report.id)]);
  expect(filed.map(({ isNew }) => isNew).sort()).toEqual([false, true]);
  expect((await project.json(['show', report.id])).filedAs).toBe('why-it-is-slow');
});

test('a name means one page, a rejected draft keeps its name and stays unpublished, and an overlap is never carried over', async () => {
  const { project, wiki, give } = await openWiki();
  for (const title of ['C', 'C++']) await give('x', 'new', title);
  expect((await wiki('rm', 'C++')).name).toBe('c-2');
  const write = (title, text, ...flags) => wiki('write', project.message([{ say: `# ${title}\n\n${text}` }]), ...flags);
  await write('Pay', 'wrong');
  await box.json(['deny', (await proposal('Pay')).id]);
  expect((await project.muxcrew(['wiki', 'restore', 'pay'])).stderr).toContain('never published');
  await write('Pay', 'better');
  expect(await wiki('show', 'pay')).toMatchObject({ state: 'unreviewed', text: 'better' });

  const sections = (staging) => `## Staging\n\n${staging}\n\n## Production\n\ndeploy\n\nend`;
  await give(sections('deploy'), 'new', 'Deploy');
  await write('Deploy', sections('deploy --force'), '--page', 'deploy');
  await give(sections('deploy -v'), 'edit', 'deploy', '--base', '1');
  expect(await proposal('Deploy')).toMatchObject({
    title: expect.stringContaining('would undo'),
    editable: sections('deploy --force'),
  });
});

test('an edit of a proposal is kept when the page changes while the editor is open', async () => {
  const { project, wiki, give } = await openWiki();
  await give('a', 'new', 'Refunds');
  await wiki('write', project.message([{ say: '# Refunds\n\nb' }]), '--page', 'refunds');
  const EDITOR = editorThat(box, `echo mine > "$1"; echo theirs | muxcrew wiki edit refunds -f - --base 1`);
  const terminal = await openTerminal(box, project.path);
  await terminal.enter(
    `EDITOR=${EDITOR} muxcrew approve ${(await proposal('Refunds')).id} --edit 2> refusal; echo "ended $?"`,
  );
  await terminal.shows('ended 1');
  const [, kept] = /Your text is in (\S+)\. /.exec(project.read('refusal'));
  expect([readFileSync(kept, 'utf8'), (await wiki('show', 'refunds')).text]).toEqual(['mine\n', 'theirs']);
});

test('a title changes only when that is asked for, and a restore or a move names what it began from', async () => {
  const { project, wiki, give } = await openWiki();
  const { id: page } = await give('one', 'new', 'Old');
  await wiki('edit', 'old', '--title', 'New');
  await expect(box.api.call('wiki.save', { page, base: 1, text: 'two' })).rejects.toThrow('the new title "New"');
  await expect(box.api.call('wiki.restore', { page, revision: 3, base: 1 })).rejects.toThrow('Nothing was published');
  expect((await project.muxcrew(['wiki', 'restore', 'old', '--revision', '1'])).stderr).toContain('It keeps its title');
  expect((await wiki('show', 'old')).title).toBe('New');
  expect((await wiki('restore', 'old', '--revision', '1', '--with-title')).title).toBe('Old');
  expect((await wiki('history', 'old')).map(({ title }) => title)).toEqual(['Old', 'New', 'New', 'New', 'Old']);

  await give('x', 'new', 'Above');
  await wiki('mv', 'old', 'above');
  await expect(box.api.call('wiki.move', { page, parent: null, was: { parent: null } })).rejects.toThrow('been moved');
});

test('a report is filed whole, with its follow-ups under it and without an answer that was corrected', async () => {
  const { project, wiki } = await openWiki();
  box.script('do not hold', [{ say: '# Slowness\n\nThe index is missing.' }]);
  const report = await project.json(['research', project.message([{ say: '# Slowness\n\nSee src/gone.js:1.' }])]);
  box.script('Which table', [{ say: 'Orders.' }]);
  await project.json(['say', report.id, 'Which table?']);
  const text = 'The index is missing.\n\n## Follow-up: Which table?\n\nOrders.';
  await expect.poll(async () => (await project.json(['show', report.id])).summary).toBe(`# Slowness\n\n${text}`);
  const page = await wiki('file', report.id);
  expect(page).toMatchObject({ title: 'Slowness', text });
  expect((await project.json(['show', report.id])).filedPage).toEqual({ id: page.id, title: 'Slowness' });
});

test('a renamed page answers to its name and its new title, and takes no link from another page', async () => {
  const { project, wiki, give } = await openWiki();
  for (const title of ['Draft', 'Other', 'Taken']) await give(`About ${title}.`, 'new', title);
  await wiki('edit', 'draft', '--title', 'Release steps');
  await wiki('edit', 'other', '--title', 'Taken');
  for (const [title, text] of Object.entries({ A: '@"Release steps"', B: '@release-steps', C: '@draft', D: '@taken' }))
    await give(text, 'new', title);
  const names = async (page, list) => (await wiki('show', page))[list].map(({ name }) => name);
  expect([await names('a', 'links'), await names('d', 'links')]).toEqual([['draft'], ['taken']]);
  expect([await names('@release-steps', 'backlinks'), await names('other', 'backlinks')]).toEqual([
    ['a', 'b', 'c'],
    [],
  ]);

  const job = await project.run([], ['--backlog']);
  const { comments } = await project.json(['comment', job.id, 'Mind @release-steps and @README.md, @nobody.']);
  expect(comments.at(-1).text).toMatch(/^There is no agent or wiki page called nobody\.[^\n]*$/);
  await project.json(['start', job.id]);
  expect((await box.taskOf(job)).reference).toContain('About Draft.');
});
