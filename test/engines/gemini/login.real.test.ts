import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../../support/project.ts';
import { provideCli } from '../../support/real-clis.ts';
import { SUBJECTS } from '../../support/subjects.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const cli = SUBJECTS.gemini;
const box = useSandbox();
provideCli(box, 'gemini');

test('a key in ~/.gemini/.env is found, and a wrong one is named', async () => {
  const error = { status: 400, message: 'API key not valid. Please pass a valid API key.' };
  const model = await cli.startModel([{ text: 'Done.' }, { text: 'Done.' }, { error, repeat: true }]);
  onTestFinished(() => model.close());
  const env = { ...cli.configure(box.env.HOME, model), GEMINI_API_KEY: undefined };
  const status = async () => (await box.json(['engines'], { env })).find(({ id }) => id === 'gemini');
  expect(await status()).toMatchObject({ loggedIn: false, fault: expect.stringContaining('API key is missing') });

  new Project(box, box.env.HOME).write({ '.gemini/.env': 'GEMINI_API_KEY=dummy\n' });
  expect(await status()).toMatchObject({ usable: true, loggedIn: null, login: 'set, but not tried' });
  const project = await Project.create(box);
  const run = () => project.json(['run', 'the brief', '--engine', 'gemini'], { env });
  await box.reach(await run(), 'done');
  await project.commit({ '.env': 'OTHER=1\n', '.gemini/settings.json': '{}' });
  await project.configure('sandbox', false);
  await box.reach(await run(), 'done');
  expect((await box.reach(await run(), 'failed')).reason).toMatch(
    /not logged in: API key not valid.*~\/\.gemini\/\.env/s,
  );
});

test('a Gemini CLI that gives no answer is not ready, with what it printed', async () => {
  rmSync(`${box.bin}/gemini`);
  new Project(box, box.bin).write({ gemini: '#!/bin/sh\necho "Cannot find module" >&2\nexit 1\n' });
  expect((await box.json(['engines'])).find(({ id }) => id === 'gemini')).toMatchObject({
    usable: false,
    loggedIn: null,
    fault: expect.stringContaining('Cannot find module'),
  });
});
