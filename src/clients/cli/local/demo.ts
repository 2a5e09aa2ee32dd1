import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { Refusal } from '../../../lib/refusal.ts';
import { type Environment, only } from '../../../system/process/environment.ts';
import { colourDiff } from '../../shared/print.ts';
import { askLine } from '../ask.ts';
import { followJob } from '../follow.ts';
import { type Job, Session } from '../session.ts';
import { attachToWindow, awaitWindow } from '../tmux-window.ts';
import { renderRoom } from '../views/crew.ts';
import { printOutcome, renderJob } from '../views/job.ts';
import { watchJob } from '../watch.ts';
import { createDemoProject } from './demo-project.ts';
import { shutDown } from './shutdown.ts';

const TEAM = { name: 'trio', members: ['lead', 'coder', 'reviewer'].map((name) => ({ name })) };
const BRIEF = 'fix the failing test';
/** How long a watching person has for each key, before the demo presses it for them. */
const TURN_MS = 10_000;

/** One job from brief to merge, with nothing faked but the agent's thinking. */
export async function runDemo(isJson: boolean, isUnattended: boolean, hasTeam: boolean): Promise<void> {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'muxcrew-demo-')));
  const isWatched = !isUnattended && !isJson && process.stdin.isTTY === true && process.stdout.isTTY === true;
  const session = new Session(isJson, environmentIn(scratch, isWatched));
  let cleaning: Promise<void> | undefined;
  const cleanUp = () => {
    cleaning ??= shutDown(session.home, true).finally(() => {
      for (const folder of [scratch, session.home.sockets]) rmSync(folder, { recursive: true, force: true });
    });
    return cleaning;
  };
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(name, () => void cleanUp().finally(() => process.exit(1)));
  try {
    await play(session, join(scratch, 'cart'), isWatched, hasTeam);
  } finally {
    await cleanUp();
  }
}

async function play(session: Session, folder: string, isWatched: boolean, hasTeam: boolean): Promise<void> {
  const { env, paint } = session;
  const heading = (text: string) => session.tell(`\n${paint.bold(paint.cyan(text))}`);
  const pause = (what: string) =>
    isWatched && askLine(session, paint.dim(`Press Enter to ${what}, or just wait. `), AbortSignal.timeout(TURN_MS));
  const runTest = () =>
    execa(process.execPath, ['--test'], { cwd: folder, env, extendEnv: false, stdin: 'ignore', reject: false });

  heading('1. A small project with a bug, in a throwaway home');
  await createDemoProject({ path: folder, env });
  session.tell(
    `Its test ${(await runTest()).failed ? paint.red('fails') : 'passes'}. Starting the daemon and its Postgres…`,
  );
  await session.call('daemon.status', {});

  const team = hasTeam ? (await session.call('teams.save', { folder, ...TEAM, isNew: true })).name : undefined;
  heading(`2. muxcrew run "${BRIEF}" --mode auto-edit${team ? ` --team ${team}` : ''}`);
  if (isWatched)
    session.tell("You will see the agent's own tmux window.\nIn this mode it asks before it runs the tests: press y.");
  await pause('start');
  const created = await session.call('jobs.create', {
    folder,
    brief: BRIEF,
    engine: 'demo',
    mode: 'auto-edit',
    team,
    env,
  });
  const [reviewed] = await Promise.all([
    approveRequests(session, created, isWatched ? TURN_MS : 0),
    isWatched ? watchInTmux(session, created) : followJob(session, created),
  ]);
  if (reviewed.state !== 'review')
    throw new Refusal('conflict', `The demo's job is ${reviewed.state}: ${reviewed.reason}`);

  if (team) session.tell(`\n${await renderRoom(await session.call('crew.room', { id: reviewed.id }), paint)}`);
  heading('3. The check has passed, and the change waits for review');
  session.tell(
    `${renderJob(reviewed, paint)}\n\n${colourDiff((await session.call('jobs.diff', { id: reviewed.id })).patch, paint)}`,
  );
  await pause('merge it');

  heading(`4. muxcrew merge ${reviewed.id}`);
  const job = await watchJob(
    session,
    await session.call('jobs.merge', { id: reviewed.id }),
    // Node's test runner walks .git too, and fails if the clean-up removes a file under it.
    ({ state, cleanup }) => state !== 'merging' && cleanup !== 'due',
  );
  if (!job.landed) throw new Refusal('conflict', `The demo's fix did not land: ${job.reason}`);
  const retest = await runTest();
  if (retest.failed)
    throw new Refusal('conflict', `The demo's fix landed, and its test still fails:\n${retest.message}`);
  await printOutcome(session, job);
  session.tell(
    `The test ${paint.green('passes')} on ${job.base}.\n\nNow in a repository of your own: muxcrew run "${BRIEF}"`,
  );
}

async function watchInTmux(session: Session, { id }: Job): Promise<void> {
  const window = await awaitWindow(session, id);
  if (window) await attachToWindow(window);
}

/** Plays the person, through the same inbox. Resolves when the job is in review or has ended. */
function approveRequests(session: Session, first: Job, delayMs: number): Promise<Job> {
  const seen = new Set<string>();
  function onJob({ decisions }: Job): void {
    for (const { id } of decisions.filter((one) => one.kind === 'permission' && !seen.has(one.id))) {
      seen.add(id);
      // The person may have answered in the pane by then, and the first answer wins.
      sleep(delayMs + 100, undefined, { ref: false })
        .then(() => session.client.call('decisions.answer', { id, role: 'approve' }))
        .catch(() => {});
    }
  }
  return watchJob(session, first, ({ state }) => ['review', 'done', 'failed', 'cancelled'].includes(state), { onJob });
}

/** Nothing of the person's own home, git settings or database takes part. */
function environmentIn(scratch: string, isWatched: boolean): Environment {
  writeFileSync(
    join(scratch, '.gitconfig'),
    '[user]\nname = muxcrew demo\nemail = demo@localhost\n[init]\ndefaultBranch = main\n',
  );
  return {
    ...only(process.env, ['LANG', 'LC_ALL', 'NO_COLOR', 'TMUX_TMPDIR']),
    PATH: [dirname(process.execPath), process.env.PATH].join(delimiter),
    HOME: scratch,
    MUXCREW_HOME: join(scratch, 'home'),
    MUXCREW_DEMO_PAUSE_MS: isWatched ? '700' : '0',
    MUXCREW_SHARE_ENVIRONMENT: '1',
    GIT_CONFIG_NOSYSTEM: '1',
    npm_config_update_notifier: 'false',
  };
}
