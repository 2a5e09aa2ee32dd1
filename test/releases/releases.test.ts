import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { describe, expect, onTestFinished, test } from 'vitest';
import { comparable } from './comparable.ts';
import { Project } from '../support/project.ts';
import { eventually, Sandbox } from '../support/sandbox.ts';
import { describeSurface } from './surface.ts';

const releases = readdirSync(import.meta.dirname).filter((name) => /^\d/.test(name));

describe.each(releases)('release %s', (release) => {
  const folder = join(import.meta.dirname, release);
  const linesOf = (text) => text.trim().split('\n');

  test('its commands, flags, routes, fields and config keys are all still there', async () => {
    const now = await describeSurface();
    const broken = linesOf(readFileSync(join(folder, 'surface.txt'), 'utf8')).flatMap((line) => {
      const [name, listed] = line.split(':');
      const then = listed.split(' ').filter(Boolean);
      if (!now[name]) return `${name} is gone`;
      if (name.endsWith(' needs')) return now[name].flatMap((word) => (then.includes(word) ? [] : `${name} ${word}`));
      return then.flatMap((word) => (now[name].includes(word) ? [] : `${name} no ${word}`));
    });
    expect(broken).toEqual([]);
  });

  test('its database, config and unread journal open whole, and its work can be merged', async () => {
    const box = new Sandbox();
    onTestFinished(() => box.close());
    const read = (name) => readFileSync(join(folder, name), 'utf8').replaceAll('<root>', box.root);
    const shop = new Project(box, join(box.root, 'shop'));

    await box.json(['up']);
    await box.json(['down']);
    await box.query('drop schema public, drizzle cascade; create schema public');
    await box.query(read('database.sql'));
    const events = await box.query('select * from events order by seq');
    const files = globSync('**', { cwd: join(folder, 'files'), dot: true });
    for (const name of files) {
      mkdirSync(dirname(join(box.root, name)), { recursive: true });
      writeFileSync(join(box.root, name), read(`files/${name}`));
    }
    const journal = files.find((name) => name.endsWith('journal.jsonl'));
    // Its runner is long gone.
    symlinkSync('{"pid":1,"startedAt":-1}', join(box.root, dirname(journal), 'claim'));
    for (const name of globSync('**', { cwd: join(folder, 'git') })) {
      const repository = new Project(box, join(box.root, name.replace(/\.txt$/, '')));
      await repository.git('init', '--quiet');
      await box.exec('git', ['fast-import'], { cwd: repository.path, input: read(`git/${name}`), reject: true });
      await repository.git('reset', '--hard');
    }

    for (const { args, answer } of linesOf(read('answers.jsonl')).map((line) => JSON.parse(line)))
      expect({ args, answer: comparable(await shop.json(args)) }).toMatchObject({ args, answer: comparable(answer) });
    await expect.poll(async () => (await shop.json(['inbox'])).filter(({ kind }) => kind === 'failed')).toHaveLength(1);
    expect((await box.query('select * from events order by seq')).slice(0, events.length)).toMatchObject([...events]);

    const ofRun = `'${journal.split('/').at(-2)}'`;
    const [run] = await eventually(async () => {
      const ended = await box.query(`select job_id from runs where id = ${ofRun} and state = 'ended'`);
      return ended.length > 0 && ended;
    });
    const stored = (await box.query(`select json from events where run_id = ${ofRun}`)).map(({ json }) => json);
    expect(stored).toEqual(expect.arrayContaining(linesOf(read(`files/${journal}`))));
    expect((await shop.json(['show', run.job_id])).spend.usd).toBe(0.25);

    // Oldest first, so a stacked job follows the one below it.
    for (const job of await shop.json(['ls', '--state', 'review'])) {
      await box.reach(job, 'review');
      expect(await shop.json(['merge', job.id])).toMatchObject({ state: 'done' });
    }
    expect(shop.read('b.txt')).toBe('b\n');
  });
});
