import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { installed } from '../../../src/install.ts';
import { launchBrowser, openPage, SIZES } from '../../support/browser.ts';
import { Project } from '../../support/project.ts';
import { eventually } from '../../support/sandbox.ts';
import { useSandbox } from '../../support/use-sandbox.ts';
import { faultsOfLook } from './looks.ts';

const HOSTILE = '<img src=x onerror=alert(1)><script>alert(2)</script>';

describe.for(Object.entries(SIZES))('on a %s', ([size, options]) => {
  const box = useSandbox();
  let [browser, page, faults, visit, link] = [];
  beforeAll(async () => {
    browser = await launchBrowser(box);
    ({ page, faults, visit, link } = await openPage(browser, box, {
      ...options,
      colorScheme: size === 'phone' ? 'dark' : 'light',
    }));
  });
  afterAll(() => browser.close());

  const press = (name) => page.getByRole('button', { name, exact: true }).click();
  const follow = (name) => page.getByRole('link', { name }).first().click();
  const sees = (text) => page.getByText(text).first().waitFor();
  async function newProject(files) {
    onTestFinished(() => expect(faults).toEqual([]));
    const project = await Project.create(box, files);
    await project.configure('engine', 'demo');
    return project;
  }

  test("a routine's result is read, a plan edited, a command approved, and the diff read and merged", async () => {
    const project = await newProject();
    await project.json([
      'routine',
      'add',
      'morning',
      '--kind',
      'chat',
      '--cron',
      '0 0 29 2 *',
      '--prompt',
      project.message([{ say: 'All is **well**.' }]),
    ]);
    await project.json(['routine', 'run', 'morning']);
    await page.getByRole('region', { name: 'What routines said' }).locator('strong', { hasText: 'well' }).waitFor();

    await follow('New job');
    await page.getByLabel('What should the agent do?').fill(project.message([{ say: 'The first plan.' }]));
    await page
      .getByLabel('Attach files')
      .setInputFiles({ name: 'trace.log', mimeType: 'text/plain', buffer: Buffer.from('the trace') });
    await page.getByLabel('Plan first').check();
    await follow('Check-in');
    await follow(/^New job/);
    await press('Create the job');
    await press('Edit');
    await page
      .getByLabel('Your version of the plan')
      .fill(project.message([{ write: 'README.md', content: 'goodbye\n' }, { run: 'touch a.txt' }]));
    await press('Approve this version');
    await sees('Run this command?');
    await follow('Check-in');
    await follow('touch a.txt');
    await press('Allow');
    await follow(/^Next/);
    await follow('Read the diff');
    await page.locator('.text.plus', { hasText: 'goodbye' }).first().waitFor();
    expect(await page.locator('.diff .split').count()).toBe(size === 'phone' ? 0 : 1);
    await press('Squash and merge');
    await sees('Landed: merged into main');
    expect(project.read('README.md')).toBe('goodbye\n');
    expect((await project.json(['show', (await project.json(['ls']))[0].id])).attachments).toHaveLength(1);
  });

  test('HTML in a title, a reply, a file name, a diff or a comment stays text', async () => {
    const project = await newProject();
    const reply = `${HOSTILE}\n\n[click](javascript:alert(3)) ![x](https://example.com/x.png) [bank](https://example.com)`;
    const job = await box.reach(
      await project.run(
        [{ write: `${HOSTILE.slice(0, 28)}.txt`, content: `${HOSTILE}\rhidden()\n` }, { say: reply }],
        ['--title', HOSTILE],
      ),
      'review',
    );
    await project.json(['comment', job.id, reply]);
    for (const [path, inside] of [
      ['/', '.link'],
      ['/board', '.job'],
      ['/inbox', '.changed-files'],
      [`/jobs/${job.id}`, '.prose'],
      [`/jobs/${job.id}/diff`, '.text.plus'],
      [`/jobs/${job.id}/comments`, '.prose'],
      [`/files?job=${job.id}`, '.paths'],
    ]) {
      await visit(path);
      await page.locator(inside, { hasText: '<img src=x' }).first().waitFor();
      expect(await page.locator('main :is(img, script, [href^=javascript])').count()).toBe(0);
    }
    await visit(`/jobs/${job.id}/diff`);
    await sees('␍hidden()');
    await project.json(['comment', job.id, '```sh and a hidden order\nls\n```']);
    await follow('Comments');
    await sees('and a hidden order');
    await visit(`/jobs/${job.id}`);
    await sees('bank (https://example.com)');
    await press('Cancel the job');
    await box.reach(job, 'cancelled');
  });

  test('it catches up after the connection was lost, and a follow-up takes what is pasted', async () => {
    const project = await newProject();
    const gate = box.path();
    const job = await project.run([
      { say: 'Before.' },
      { waitFor: gate },
      { say: 'Meanwhile.' },
      { write: 'a.txt', content: '' },
    ]);
    await visit(`/jobs/${job.id}`);
    await sees('Before.');
    await box.killDaemon();
    await sees('Reconnecting');
    writeFileSync(gate, '');
    await eventually(() => existsSync(`${job.worktree}/a.txt`));
    await box.json(['up']);
    await sees('Merge into main');
    expect(
      await page
        .getByRole('log')
        .getByText(/Before\.|Meanwhile\./)
        .allTextContents(),
    ).toEqual(['Before.', 'Meanwhile.']);

    const field = page.getByLabel('Send it back with changes');
    await field.fill(project.message([{ say: 'Changed.' }]));
    const paste = (name, bytes) =>
      field.evaluate(
        (element, [name, bytes]) => {
          const clipboardData = new DataTransfer();
          clipboardData.items.add(new File([Uint8Array.from(bytes)], name));
          element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
        },
        [name, [...bytes]],
      );
    await paste('pasted.png', readFileSync(installed('dist', 'web', 'icon.png')));
    await press('Send');
    // The daemon has taken it for an image, and the demo engine reads none.
    await page.getByRole('alert').getByText('image').waitFor();
    await press('Remove pasted.png');
    await paste('pasted.txt', Buffer.from('pasted words'));
    await follow('About');
    await follow('Transcript');
    await press('Send');
    await page.getByRole('log').getByText('Changed.').waitFor();
    expect((await box.taskOf(job)).reference).toContain('pasted words');

    await box.reach(job, 'review');
    const setHidden = (value) =>
      page.evaluate(
        (value) =>
          Object.defineProperty(document, 'hidden', { value, configurable: true }).dispatchEvent(
            new Event('visibilitychange'),
          ),
        value,
      );
    await setHidden(true);
    await project.json(['say', job.id, project.message([{ say: 'While it slept.' }])]);
    await box.reach(job, 'review');
    await setHidden(false);
    await page.getByRole('log').getByText('While it slept.').waitFor();
  });

  test('lines are commented on, a fix is undone, a conflict is resolved, and what has landed is reverted', async () => {
    const project = await newProject();
    const job = await project.reviewed({ 'README.md': 'first\nsecond\n' });
    await visit(`/jobs/${job.id}/diff`);
    for (const [row, text] of [
      ['Removed line 1', 'Keep this.'],
      ['Line 2', 'Too curt.'],
    ]) {
      await press(row);
      await page.getByLabel('Your comment').fill(text);
      await press('Add the comment');
      await page.locator('.line-comment .words').getByText(text).waitFor();
    }
    box.script('README.md:1 (before your change): Keep this.\n\nREADME.md:2: Too curt.', [
      { write: 'fix.txt', content: 'a fix\n' },
    ]);
    await press('Send 2 comments');
    await sees('Since the last review');
    await page.getByLabel('Only since the last review').check();
    await expect.poll(() => page.locator('.file > header code').allTextContents()).toEqual(['fix.txt']);

    await project.commit({ 'README.md': 'mine\n' });
    await press('Undo');
    await sees('Will conflict with main in README.md');
    box.script('has been merged into your worktree', [{ write: 'README.md', content: 'both\n' }]);
    await page.getByRole('button', { name: /resolve/i }).click();
    await page.locator('.text.plus', { hasText: 'both' }).first().waitFor();
    await page
      .locator('.decision.open', { hasNotText: 'cannot land' })
      .getByRole('button', { name: 'Squash and merge' })
      .click();
    await press('Revert');
    await page.getByRole('heading', { name: 'Revert "' }).waitFor();
    expect([project.read('README.md'), project.read('fix.txt')]).toEqual(['both\n', undefined]);
  });

  test('a wiki page is typed, linked and illustrated; a proposal is approved; HTML stays text', async () => {
    const project = await newProject();
    const wiki = (name, input) => box.api.call(`wiki.${name}`, { folder: project.path, ...input });
    const hostile =
      '<img src=x onerror=alert(1)> [a](javascript:alert(1)) ![b](https://example.com/b.png)\n\nhttps://youtu.be/abcdefghijk\n\nhttps://example.com/v';
    const other = await wiki('create', { title: 'Hot fixes', text: hostile });
    await visit(`/wiki?project=${project.path}`);
    await page.getByLabel('The title of a new page').fill('Releases');
    await press('Add the page');
    const editor = page.getByRole('textbox', { name: 'The page' });
    await editor.pressSequentially('## Steps\nTag it, **then** see @hot');
    await page.getByRole('button', { name: '@ Hot fixes' }).waitFor();
    await editor.press('Tab');
    await page.getByLabel('Add a file').setInputFiles(installed('src/clients/page/public/icon.png'));
    const live = () => wiki('get', { page: 'releases' });
    await expect
      .poll(async () => (await live()).text)
      .toMatch(/^## Steps\n\nTag it, \*\*then\*\* see @hot-fixes\s+!\[icon.png\]\(\/wiki-files/);

    await sees('Saved');
    await page.getByRole('link', { name: 'read' }).click();
    await expect.poll(() => page.locator('article img').evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);

    await project.json([
      'wiki',
      'write',
      project.message([{ say: `# Releases\n\n${(await live()).text}\n\nAnd announce it.` }]),
      '--page',
      'releases',
    ]);
    await sees('+And announce it.');
    await press('Publish it');
    await page
      .locator('article.wiki', { hasText: 'And announce it.' })
      .getByRole('link', { name: 'Hot fixes' })
      .click();
    await sees('<img src=x onerror');
    expect(await page.locator('article.wiki :is(img, iframe, a[href^=javascript])').count()).toBe(0);
    expect(await page.getByRole('button', { name: 'Play it here' }).count()).toBe(1);
    await visit(`/wiki/${other.id}/edit`);
    await sees('rich text would lose');
    await visit(`/wiki/${(await wiki('create', { title: 'Notes', text: 'Hi[^1]\n\n[^1]: A longer note.' })).id}/edit`);
    await sees('rich text would lose');
    await visit(
      `/wiki/${(await wiki('create', { title: 'Plain', text: '* See https://e.com/a_b?x=1&y=2\n\n|a|b|\n|-|-|\n|1|2|' })).id}/edit`,
    );
    await editor.waitFor();
    expect(await page.getByText('rich text would lose').count()).toBe(0);
  });

  test('an app is filled, changed by an agent, undone, exported and imported, with every cent intact', async () => {
    const project = await newProject();
    await box.json(['config', 'set', 'engine', 'demo']);
    const manifest = readFileSync(installed('examples/apps/expenses/app.yaml'), 'utf8');
    await box.json(['app', 'install', installed('examples/apps/expenses')]);
    await visit('/apps');
    await page.getByRole('link', { name: 'Expenses' }).click();
    for (const values of [
      { what: 'Coffee', category: 'food', amount: '0.10', qty: '3' },
      { what: '<b>Yacht</b>', amount: '12345678901234567.89' },
    ]) {
      await press('New expense');
      for (const [name, value] of Object.entries(values)) await page.getByLabel(name).fill(value);
      await press('Save the row');
      await sees(values.what);
    }
    await page.getByRole('link', { name: 'By category' }).click();
    await page.getByRole('row', { name: 'food 0.30' }).locator('svg').waitFor();
    const rows = () => box.json(['app', 'rows', 'expenses', 'expense']);
    const before = await rows();
    expect(before.map(({ total }) => total)).toEqual(['0.30', '12345678901234567.89']);

    await visit('/apps/expenses/app-settings');
    await page.getByLabel('What should an agent change?').fill(
      project.message([
        {
          write: 'app.yaml',
          content: manifest.replace('      qty:', '      payer: { type: text, default: me }\n      qty:'),
        },
      ]),
    );
    await press('Change it');
    await expect.poll(rows).toMatchObject([{ payer: 'me' }, { payer: 'me' }]);
    await visit('/apps/expenses/app-settings');
    await press('Undo');
    await sees('drops expense.payer with its 2 values');
    await press('Run exactly this');
    await expect.poll(rows).toEqual(before);

    const [download] = await Promise.all([page.waitForEvent('download'), press('Export with data')]);
    const file = `${box.path()}.json`;
    await download.saveAs(file);
    await box.json(['app', 'uninstall', 'expenses', '--yes']);
    await visit('/apps');
    await page.getByLabel('Import').setInputFiles(file);
    await sees('12345678901234567.89');
    expect(await rows()).toEqual(before);
    await box.json(['app', 'uninstall', 'expenses', '--yes']);
  });

  test('the graph of the code opens into symbols, and a document is uploaded and found', async () => {
    const project = await newProject({ 'a.js': "import './b.js';", 'b.js': 'function roundCents() {}' });
    await visit(`/map?project=${project.path}`);
    await page.locator('.graph g', { hasText: 'b.js' }).click();
    await sees('roundCents');
    await visit('/documents');
    await page.getByLabel('The name of a new space').fill(basename(project.path));
    await press('Add the space');
    await page.waitForURL(/project=/);
    await page
      .getByLabel('Upload files')
      .setInputFiles(['scan.pdf', 'lease.pdf'].map((name) => installed('test/knowledge/documents/samples', name)));
    await sees('scan.pdf has no text');
    await page.getByRole('button', { name: 'Delete lease.pdf' }).waitFor();
    await page.getByLabel('Search the documents').fill('dogs');
    await page.keyboard.press('Enter');
    await sees('lease.pdf, page 2');
  });

  test('a workflow is linked on its canvas with its comments kept, and run; a team is made and given a task', async () => {
    const project = await newProject({ '.muxcrew/agents/a.md': 'A.', '.muxcrew/agents/b.md': 'B.' });
    const [first, second] = [
      project.message([{ say: 'Planned.' }]),
      project.message([{ write: 'a.txt', content: '' }]),
    ];
    const file = '.muxcrew/workflows/w.yaml';
    project.write({
      [file]: `# Mine\nsteps:\n  - id: plan # first\n    prompt: ${first}\n  - id: build\n    prompt: old # mend\n`,
    });
    await visit(`/workflows/w?project=${project.path}`);
    const node = (id) => page.locator(`.react-flow__node[data-id=${id}]`);
    await node('plan').locator('.source').dragTo(node('build').locator('.target'), { steps: 5 });
    await page.locator('.react-flow__edge').waitFor({ state: 'attached' });
    await node('build').click();
    await page.getByLabel('Its prompt').fill(second);
    await press('Save and run');
    await page.locator('.react-flow__node', { hasText: 'build done' }).waitFor();
    await sees('Merge into main');
    expect(project.read(file)).toBe(
      `# Mine\nsteps:\n  - id: plan # first\n    prompt: ${first}\n  - id: build\n    prompt: ${second} # mend\n    needs: [plan]\n`,
    );

    await visit(`/teams?project=${project.path}`);
    await page.getByText('A new team').click();
    await page.getByLabel("The team's name").fill('web');
    await page.getByLabel('Tier').last().selectOption('easy');
    await press('Add the team');
    await sees('crew: lead (leads), coder');
    expect((await project.json(['team', 'ls']))[0].members).toEqual([
      { name: 'lead' },
      { name: 'coder', tier: 'easy' },
    ]);
    await visit(`/new?project=${project.path}`);
    await page
      .getByLabel('What should')
      .fill(`/task Shared a b\n${project.message([{ tool: 'post_message', input: { text: 'Hello, team.' } }])}`);
    await press('Create the job');
    await page.getByRole('link', { name: 'Team', exact: true }).click();
    await page.getByRole('region', { name: 'What they said' }).getByText('Hello, team.').waitFor();
  });

  test("a command step is given an earlier step's output on the canvas", async () => {
    const project = await newProject();
    const file = '.muxcrew/workflows/w.yaml';
    const steps = 'steps:\n  - id: plan\n    run: echo hi\n  - id: use\n    needs: [plan]\n    run: echo "$PLAN"\n';
    project.write({ [file]: steps });
    await visit(`/workflows/w?project=${project.path}`);
    await page.locator('.react-flow__node[data-id=use]').click();
    await page.getByLabel('Its variables').pressSequentially('PLAN={{ steps.plan.output }}\nFLAGS=a=1');
    await press('Save');
    await expect
      .poll(() => parse(project.read(file)).steps[1].env)
      .toEqual({ PLAN: '{{ steps.plan.output }}', FLAGS: 'a=1' });
  });

  test('the board opens where the work is, and a phone reaches each column with a tap', async () => {
    const project = await newProject();
    await project.reviewed({ 'a.txt': 'a\n' });
    await visit(`/board?project=${project.path}`);
    const isInSight = async (name) => {
      const { x, width } = await page.getByRole('region', { name }).boundingBox();
      return x >= 0 && x + width <= options.viewport.width;
    };
    await expect.poll(() => isInSight('Review')).toBe(true);
    if (size === 'phone') await press('Done 0');
    await expect.poll(() => isInSight('Done')).toBe(true);
    await expect
      .poll(() => page.getByRole('navigation', { name: 'Columns' }).locator('[aria-current]').allTextContents())
      .toEqual(size === 'phone' ? ['Done 0'] : []);
  });

  test('a line has a scale and spaces its dates by time, and a pie tells its shares', async () => {
    const views = {
      trend: { shape: 'line', group_by: 'day', measure: 'sum(km)' },
      parts: { shape: 'pie', group_by: 'day', measure: 'sum(km)' },
    };
    const manifest = { name: 'Walks', models: { walk: { fields: { day: 'date', km: 'int' } } }, views };
    const { path } = await newProject({ 'app.yaml': JSON.stringify(manifest) });
    await box.json(['app', 'install', path]);
    for (const [day, km] of [
      ['01', '1'],
      ['02', '6'],
      ['11', '3'],
    ])
      await box.api.call('rows.add', { app: 'walks', model: 'walk', values: { day: `2026-03-${day}`, km } });

    await visit('/apps/walks/trend');
    const line = page.getByRole('img', { name: 'A line' });
    await expect.poll(() => line.locator('text').allTextContents()).toEqual(['6', '0', '2026-03-01', '2026-03-11']);
    expect(await line.locator('circle').evaluateAll((dots) => dots.map((dot) => dot.getAttribute('cx')))).toEqual([
      '0',
      '30',
      '300',
    ]);
    await follow('parts');
    await page.getByRole('row', { name: '2026-03-02 6 60.0%' }).waitFor();
    expect(
      await page.getByRole('img', { name: 'A pie' }).evaluate((pie) => getComputedStyle(pie).backgroundImage),
    ).toContain('conic-gradient');
  });

  test('a card is dragged, or moved by its buttons', async () => {
    const project = await newProject();
    const jobs = [];
    for (const title of ['first', 'second'])
      jobs.push(await project.run([{ waitFor: box.path() }], ['--backlog', '--title', title]));
    await visit(`/board?project=${project.path}`);
    const backlog = page.getByRole('region', { name: 'Backlog' });
    const centre = async (title) => {
      const { x, y, width, height } = await backlog.getByRole('article').filter({ hasText: title }).boundingBox();
      return { x: x + width / 2, y: y + height / 2 };
    };
    const [from, to] = [await centre('second'), await centre('first')];
    const touch = await page.context().newCDPSession(page);
    const finger = (type, ...touchPoints) => touch.send('Input.dispatchTouchEvent', { type, touchPoints });
    if (size === 'phone') await finger('touchStart', from);
    else
      await page.mouse
        .move(from.x, from.y)
        .then(() => page.mouse.down())
        .then(() => page.mouse.move(from.x, from.y - 10));
    await page.locator('.held').waitFor();
    await (size === 'phone' ? finger('touchMove', to) : page.mouse.move(to.x, to.y));
    await backlog.locator('.job.over').waitFor();
    await (size === 'phone' ? finger('touchEnd') : page.mouse.up());
    await expect.poll(() => backlog.getByRole('link').allTextContents()).toEqual(['second', 'first']);

    await page.getByLabel('Move first').press('Enter');
    await backlog.getByRole('button', { name: 'To in progress' }).press('Enter');
    await box.reach(jobs[0], 'running');
  });

  test('the editor saves a file with its line endings, and shows both sides when it has changed meanwhile', async () => {
    const project = await newProject({ 'src/a.js': 'one\r\ntwo\r\n' });
    await visit(`/files?project=${project.path}`);
    await follow('src/a.js');
    const editor = page.getByRole('textbox', { name: 'src/a.js' });
    await editor.press('Control+End');
    await editor.pressSequentially('three');
    await press('Save');
    await sees(/^Saved$/);
    expect(project.read('src/a.js')).toBe('one\r\ntwo\r\nthree');
    project.write({ 'src/a.js': 'theirs\r\ntwo\r\nthree' });
    await editor.pressSequentially('!');
    await editor.press('Control+Enter');
    await page.getByRole('region', { name: 'Theirs' }).getByText('+theirs').waitFor();
    expect(project.read('src/a.js')).toBe('theirs\r\ntwo\r\nthree');
    await press('Join the two');
    await editor.getByText('theirs').waitFor();
    await press('Save');
    await expect.poll(() => project.read('src/a.js')).toBe('theirs\r\ntwo\r\nthree!');
  });

  test('an agent, a setting and a routine are changed, and a chat is held', async () => {
    const project = await newProject({ '.muxcrew/agents/critic.md': 'Be kind.' });
    await visit(`/agents/critic?project=${project.path}`);
    await page.getByLabel('critic.md').fill('Be strict.');
    await press('Save');
    await eventually(() => project.read('.muxcrew/agents/critic.md') === 'Be strict.');

    await visit(`/chat?project=${project.path}`);
    await page.getByLabel('Ask about').fill('/hlep');
    await press('Start a chat');
    await sees('Did you mean /help?');
    await page.getByLabel('Ask about').fill(project.message([{ say: 'A fine question.' }, { use: { usd: 1.5 } }]));
    await page.getByText('More options').click();
    await page.getByLabel('Agent').selectOption('critic');
    await press('Start a chat');
    await sees('A fine question.');
    await visit(`/agents/critic?project=${project.path}`);
    await press('Forget');
    await sees('It remembers nothing');

    await visit('/settings');
    await page.getByRole('textbox', { name: 'Daily cap' }).fill('25');
    await page.keyboard.press('Enter');
    await follow('Check-in');
    await sees(/\$1\.50\+? of \$25\.00 today/);
    await project.json([
      'routine',
      'add',
      'evening',
      '--kind',
      'chat',
      '--cron',
      '0 0 29 2 *',
      '--prompt',
      'Hi.',
      '--agent',
      'critic',
    ]);
    await follow('evening');
    await press('Pause');
    await sees(/; paused/);
    await page.getByText('Edit', { exact: true }).click();
    await page.getByLabel('Agent').selectOption('');
    await press('Save');
    await sees(/^Saved$/);
    expect((await project.json(['routine', 'ls']))[0].agent).toBeUndefined();
    await page.getByLabel('Cron line').fill('9am');
    await press('Save');
    await sees('is no schedule');

    await visit(`/agents/critic?project=${project.path}`);
    await press('Remove');
    await sees('None yet.');
    expect(project.read('.muxcrew/agents/critic.md')).toBeUndefined();
  });

  test('every view fits the width, and passes the checks for screen readers and contrast', async () => {
    const job = await (await newProject()).reviewed({ 'a.txt': 'a\n' });
    const ofJob = ['', '/diff', '/check', '/comments', '/history', '/about'].map((tab) => `/jobs/${job.id}${tab}`);
    for (const path of [
      '/',
      '/inbox',
      '/board',
      '/new',
      ...ofJob,
      '/files',
      '/routines',
      '/new-routine',
      '/research',
      '/agents',
      '/brain',
      '/teams',
      '/apps',
      '/wiki',
      '/map',
      '/documents',
      '/workflows/new',
      '/spend',
      '/settings',
      '/more',
    ]) {
      await visit(path);
      await page.locator('h1').waitFor();
      await expect.poll(() => page.locator('[aria-busy], .pending, fieldset:disabled').count()).toBe(0);
      expect({ path, ...(await faultsOfLook(page)) }).toEqual({ path, overflow: 0, violations: [] });
    }
  });

  test('a device that is revoked is signed out at once, and its old link does not sign it in', async () => {
    await box.json(['phone', 'revoke', (await box.json(['phone', 'ls']))[0].id]);
    await page.getByRole('heading', { name: 'Sign in' }).waitFor();
    await page.goto(link);
    await sees('That code is wrong');
    await page.getByLabel('Code').fill((await box.json(['web'])).code);
    await press('Sign in');
    await page.getByRole('heading', { name: 'Check-in' }).waitFor();
  });
});
