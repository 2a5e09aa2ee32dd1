import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, expect, test } from 'vitest';
import which from 'which';
import { launchBrowser, openPage, SIZES } from '../support/browser.ts';
import { connectBot } from '../support/chat/connect.ts';
import { GitHubStandIn, HOST } from '../support/github.ts';
import { Project } from '../support/project.ts';
import { provideCli } from '../support/real-clis.ts';
import { eventually } from '../support/sandbox.ts';
import { SUBJECTS } from '../support/subjects.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const cli = SUBJECTS.claude;
const github = new GitHubStandIn();
const box = useSandbox({ env: { ...cli.offline, ...(await github.start()), NO_PROXY: '127.0.0.1' } });
provideCli(box, 'claude');
afterAll(() => github.close());

/** Each holds `dummy` and a digit. The first two have no shape by which a key could be told. */
const SECRETS = {
  variable: 'correct dummy1 horse',
  copied: 'dummy2-staple',
  brief: `ghp_dummy3${'a1B2c'.repeat(6)}`,
  output: `sk-dummy4${'Zx9'.repeat(10)}`,
};
const ALL = Object.values(SECRETS).join(' and ');
const leaksIn = (data) => JSON.stringify(data).match(/.{0,80}dummy[1-4].{0,20}/gi) ?? [];

/** Every call of these programs is written down. */
function recordArguments(...programs) {
  const file = box.path('arguments');
  for (const name of programs) {
    rmSync(join(box.bin, name), { force: true });
    writeFileSync(join(box.bin, name), `#!/bin/sh\necho ${name} "$@" >> ${file}\nexec ${which.sync(name)} "$@"\n`, {
      mode: 0o755,
    });
  }
  return () => readFileSync(file, 'utf8');
}

async function withRemote() {
  const seed = await Project.create(box, { '.gitignore': '.env\n', '.worktreeinclude': '.env\n' });
  const origin = new Project(box);
  await origin.git('clone', '--quiet', '--bare', seed.path, '.');
  const project = new Project(box);
  await project.git('clone', '--quiet', origin.path, '.');
  await project.git('remote', 'add', 'github', `git@${HOST}:acme/shop.git`);
  project.write({ '.env': `export MAIL_PASSWORD='${SECRETS.copied}'\n` });
  return { project, origin };
}

test.for(['slack', 'discord'])(
  'no planted secret gets into git, a push, %s, a notice, a log or an argument',
  async (platform, { onTestFinished }) => {
    const argumentsSoFar = recordArguments('git', 'gh', 'tmux');
    const bot = await connectBot(box, platform);
    const notices = [];
    const hook = createServer(async (request, response) => response.end(String(notices.push(await text(request)))));
    await once(hook.listen(0, '127.0.0.1'), 'listening');
    await box.json(['config', 'set', 'notices.webhook', `http://127.0.0.1:${hook.address().port}`]);
    const { project, origin } = await withRemote();
    const model = await cli.startModel([
      cli.run(`echo "${ALL}" "$DEPLOY_TOKEN"; cat .env; touch a.txt`),
      cli.run('echo "!.env" > .gitignore; git add --all; git commit -qm Begin; git checkout -q HEAD^ -- .gitignore'),
      {
        tool: {
          name: 'AskUserQuestion',
          input: {
            questions: [
              {
                question: `Use ${ALL}?`,
                header: 'Key',
                multiSelect: false,
                options: [
                  { label: 'Yes', description: ALL },
                  { label: 'No', description: 'No' },
                ],
              },
            ],
          },
        },
      },
      {
        text: `I used ${ALL}.\n<commit-message>Use ${ALL}</commit-message>\n<pull-request>Use ${ALL}\n\nWith ${ALL}.</pull-request>`,
        repeat: true,
      },
    ]);
    const browser = await launchBrowser(box);
    onTestFinished(() => Promise.all([browser.close(), model.close(), hook.close(), bot.chat.down()]));
    const env = { ...cli.configure(box.env.HOME, model, project.path), DEPLOY_TOKEN: SECRETS.variable };
    const job = await project.json(
      ['run', `Deploy with ${SECRETS.brief} and ${SECRETS.variable}`, '--engine', 'claude'],
      { env },
    );

    const first = await box.decision(job);
    await bot.card(first);
    const processes = (await box.exec('/bin/ps', ['-A', '-ww', '-o', 'args='])).stdout;
    // What the daemon knows to mask must outlast it.
    await box.killDaemon();
    await bot.startDaemon();
    const { page, visit } = await openPage(browser, box, SIZES.phone);
    await visit(`/inbox/${first.id}`);
    await page.getByRole('button', { name: 'Allow', exact: true }).click();
    const second = await eventually(async () => {
      const open = await box.decision(job);
      return open.id !== first.id && open;
    });
    await bot.chat.click(await bot.card(second), 'Allow');
    const question = await box.decision(job, 'question');
    await bot.card(question);
    await project.json(['answer', question.id, '1']);
    await bot.card(await box.decision(job, 'merge'));
    github.tipOf = () => '0'.repeat(40);
    await project.json(['pr', 'open', job.id]);
    await eventually(() => notices.length >= 4);

    const objectsOf = (repository) => repository.git('log', '--all', '--patch', '--decorate', '--format=%D %B');
    const inHome = (name) => readFileSync(join(box.home.root, name), 'utf8');
    const places = {
      git: await objectsOf(project),
      pushed: await objectsOf(origin),
      pulls: github.pulls,
      chat: bot.chat.posts(),
      notices,
      logs: [inHome('daemon.log'), inHome('postgres.log')],
      arguments: [argumentsSoFar(), processes],
    };
    for (const name of ['git', 'pushed', 'pulls', 'chat', 'notices'])
      expect(JSON.stringify(places[name]), name).toContain('••••');
    expect(Object.entries(places).flatMap(([name, data]) => leaksIn(data).map((leak) => `${name}: ${leak}`))).toEqual(
      [],
    );
  },
);
