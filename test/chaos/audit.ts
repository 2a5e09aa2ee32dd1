import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { globSync } from 'tinyglobby';
import { filesOf } from '../../src/core/runs/folder.ts';
import { until } from '../../src/lib/async/until.ts';
import { processTable } from '../../src/system/platform/platform.ts';
import { findLeftoversOnHost } from './audit-host.ts';
import { SAID_PER_TURN, tipsOf } from './world.ts';

const SETTLES_IN_MS = 30_000;

/** The complete lines of a file. */
const linesOf = (file) => (existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : []);
const differs = (what, found, expected) =>
  isDeepStrictEqual(found, expected) ? [] : [`${what}: ${JSON.stringify(found)}, not ${JSON.stringify(expected)}`];

/** Everything that was lost, doubled, stuck or left behind. */
export async function findViolations(world, deeds) {
  const { box, bot, host } = world;
  await box.json(['up'], { env: bot.chat.tokens });
  await box.json(['config', 'set', 'ready_worktrees', '0']);
  await until(async () => (await findLeftovers(world).catch((error) => [error])).length === 0, SETTLES_IN_MS);

  const jobs = await jobsOf(box);
  const runs = (await box.query('select id, job_id, engine, exit, machine from runs')).map((run) => {
    const lines = linesOf(run.machine ? join(host.journals, run.id) : filesOf(box.home, run.id).journal);
    const of = (type) => lines.map((line) => JSON.parse(line)).filter((event) => event.type === type);
    return { ...run, lines, of, hasSpec: existsSync(filesOf(box.home, run.id).spec) };
  });
  const violations = [
    ...(await findLeftovers(world)),
    ...differs('jobs', jobs.filter(({ id, landed }) => !world.orphans.has(id) || landed).length, world.jobs),
    ...(await auditOrphans(world, jobs)),
    ...(await auditEvents(world, runs, deeds)),
    ...(await auditAnswers(world, runs, deeds)),
    ...(await auditSpend(world, runs, jobs)),
    ...(
      await Promise.all([...world.projects, world.shared].map((project) => auditLandings(world, project, jobs)))
    ).flat(),
    ...auditBothOrNeither(world, jobs),
    ...differs("jobs that found another's set-up", linesOf(join(world.witness, 'mixed')), []),
    ...(runs.some(({ machine, of }) => machine && of('turn.ended').length > 0) ? [] : ['no agent worked on the host']),
  ];
  await box.json(['down', '--all']);
  const running = () => [
    ...world.strangers().map(processTable.commandLine),
    ...host.machine.processes().flatMap(({ command }) => (command.endsWith('worker.js serve') ? command : [])),
  ];
  await until(() => running().length === 0, SETTLES_IN_MS);
  return [...violations, ...differs('processes after down --all', running(), [])];
}

async function auditOrphans({ box, orphans, projects }, jobs) {
  const filesFromHost = ['log', '--glob=refs/muxcrew/rescued', '--format=', '--name-only', '-m'];
  const rescued = (await Promise.all(projects.map((project) => project.git(...filesFromHost)))).join('\n').split('\n');
  const hasLanded = (id) => jobs.some((job) => job.id === id && job.landed);
  return [...orphans].flatMap(([id, hadWork]) =>
    hadWork &&
    !hasLanded(id) &&
    !rescued.includes(`jobs/${id}`) &&
    globSync(`${id}/**/jobs/${id}`, { cwd: box.home.kept }).length === 0
      ? `the work of ${id} went with its repository`
      : [],
  );
}

async function jobsOf({ api }) {
  return Promise.all((await api.call('jobs.list', {})).map(({ id }) => api.call('jobs.get', { id })));
}

async function findLeftovers({ box, projects: own, shared, strangers, host }) {
  const projects = [...own, shared];
  const jobs = await jobsOf(box);
  const isDue = /daemon\.js|bot\.js|indexer\.js|keeper\.js|postgres|^tmux/;
  const isLink = (line) => /^[^\0]*ssh\0/.test(line);
  const branches = await Promise.all(projects.map((project) => project.git('branch', '--list', 'work*')));
  const records = await Promise.all(projects.map((project) => project.git('worktree', 'list')));
  const commands = strangers().map(processTable.commandLine);
  return [
    ...jobs
      .filter(({ state, cleanup }) => !['done', 'cancelled'].includes(state) || cleanup !== 'removed')
      .map(({ id, state, reason }) => `job ${id} is stuck: ${state}, ${reason}`),
    ...jobs.flatMap(({ id, reason }) => (reason?.includes('branch was kept') ? `job ${id}: ${reason}` : [])),
    ...differs('unended runs', [...(await box.query("select id from runs where state <> 'ended'"))], []),
    ...differs('open decisions', (await box.api.call('inbox.list', {})).decisions, []),
    ...differs('panes', await box.tmux('list-panes', '-a'), ''),
    ...differs(
      'processes',
      commands.filter((line) => !isDue.test(line) && !isLink(line)),
      [],
    ),
    ...differs('links to the host', commands.filter(isLink).length, 1),
    ...(await findLeftoversOnHost(host)),
    ...differs(
      'worktrees',
      readdirSync(box.home.worktrees).filter((name) => !name.startsWith('check-')),
      [],
    ),
    ...differs('branches', branches.join(''), ''),
    ...differs('records of worktrees', records.join('\n').match(/.*worktrees\/(?!check-).*/g), null),
  ];
}

async function auditEvents({ box, killed, host }, runs, { seen }) {
  const stored = await box.query('select seq::int, run_id, json from events order by seq');
  await until(() => seen.length >= stored.length, SETTLES_IN_MS);
  const wasFollowed = stored.every(({ seq }, place) => seen[place] === seq);
  return [
    ...differs('a follower got each event once and in order', wasFollowed, true),
    ...runs.flatMap(({ id, lines, of, engine, exit, hasSpec, machine }) => {
      // What comes from a host is checked and written anew, with its keys in another order.
      const comparable = machine ? withSortedKeys : (line) => line;
      // Work that could not be fetched is stored as a failure.
      const asStored = (line) =>
        exit?.includes('could not be fetched') &&
        line.startsWith('{"type":"runner.ended","exit":{"outcome":"succeeded"')
          ? JSON.stringify({ ...JSON.parse(line), exit: JSON.parse(exit) })
          : line;
      const written = lines.map(asStored).map(comparable);
      const kept = stored
        .flatMap(({ run_id, json }) => (run_id === id ? comparable(json) : []))
        .filter((line) => written.includes(line));
      const wasUnheard = machine && JSON.parse(exit)?.outcome === 'stopped' && !kept.includes(written[0]);
      const wasLeftBehind = exit?.includes('it was left behind') || wasUnheard;
      const isWholeTurn = engine && JSON.parse(exit)?.outcome === 'succeeded';
      const wasSpared = of('runner.started').some(({ pid }) => !(machine ? host.killedRuns.has(id) : killed.has(pid)));
      // The daemon ends a run that it cannot prepare, and dismisses the runner unheard. That runner must have done nothing.
      const wasDismissed = !hasSpec && JSON.parse(exit)?.cause === 'launch';
      const deeds = lines.length - ['runner.started', 'command.applied', 'runner.ended'].flatMap(of).length;
      return [
        ...(wasSpared ? differs(`ends in the journal of ${id}`, of('runner.ended').length, 1) : []),
        ...(exit?.includes('its runner failed') ? [`${id}: ${exit}`] : []),
        ...(wasDismissed
          ? differs(`events of ${id}, which was never launched`, deeds, 0)
          : differs(
              `the journal of ${id}, which ended with ${exit?.slice(0, 200)}, is stored as written`,
              isDeepStrictEqual(kept, wasLeftBehind ? untilLeftBehind(written, kept) : written),
              true,
            )),
        ...(isWholeTurn
          ? differs(
              `what ${id} said`,
              of('message').filter(({ role }) => role === 'assistant').length,
              SAID_PER_TURN * of('turn.ended').length,
            )
          : []),
      ];
    }),
  ];
}

const withSortedKeys = (line) =>
  JSON.stringify(JSON.parse(line), (_, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b)))
      : value,
  );

/** Of what a run wrote after its job had gone on without it, only the spend counts: each final report, and the last. */
function untilLeftBehind(written, kept) {
  const isUsage = (line) => JSON.parse(line).type === 'usage';
  const counts = (line) => JSON.parse(line).isFinal || line === written.findLast(isUsage) || kept.includes(line);
  const end = kept.findLastIndex((line) => !isUsage(line));
  return written.filter((line, place) => place <= end || (isUsage(line) && counts(line)));
}

async function auditAnswers({ box, bot, witness }, runs, { answered }) {
  const decisions = await box.query('select id, run_id, subject, state, answered_via from decisions');
  const commands = linesOf(join(witness, 'commands'));
  const ofDecisions = decisions.flatMap(({ id, run_id, subject, state }) => {
    const run = runs.find((one) => one.id === run_id);
    const applied = run?.of('request.answered').filter(({ requestId }) => requestId === JSON.parse(subject)).length;
    const wasKilled = run && JSON.parse(run.exit)?.outcome !== 'succeeded';
    return [
      ...(answered.has(id) ? differs(`decision ${id}`, state, 'answered') : []),
      ...(run && !(wasKilled && applied === 0) ? differs(`answers that ${run_id} applied`, applied, 1) : []),
      ...(bot.matching(`decision ${id}`, ({ onlyFor }) => !onlyFor).length > 1 ? [`${id} has two cards`] : []),
    ];
  });
  const ofJobs = [...new Set(commands)].flatMap((job) => {
    const allowed = runs.filter(({ job_id }) => job_id === job).flatMap((run) => run.of('request.answered')).length;
    const ran = commands.filter((one) => one === job).length;
    return ran > allowed ? [`job ${job} ran its command ${ran} times on ${allowed} approvals`] : [];
  });
  return [...ofDecisions, ...ofJobs];
}

/** Each turn costs one cent, which its agent reports as soon as it starts and again at its end. */
async function auditSpend({ box }, runs, jobs) {
  const inCents = ({ usd }) => Math.round(usd * 100);
  const spentBy = (some) => some.flatMap((run) => run.of('usage').filter(({ isFinal }) => !isFinal)).length;
  return [
    ...differs('cents in all', inCents((await box.json(['spend', '--all'])).total), spentBy(runs)),
    ...jobs.flatMap(({ id, spend }) =>
      differs(`cents of ${id}`, inCents(spend), spentBy(runs.filter(({ job_id }) => job_id === id))),
    ),
  ];
}

async function auditLandings({ witness, room, shared, tipsBeforeClone }, project, jobs) {
  const passed = new Set(linesOf(join(witness, 'passed')));
  const commits = (await project.git('log', '--first-parent', '--format=%H', 'main')).split('\n').slice(0, -1);
  // A train moves the base once, past the commits of all but its last job.
  const tips = new Map([...(tipsBeforeClone.get(project) ?? []), ...(await tipsOf(project))]);
  const landed = jobs.flatMap(
    ({ repositories }) => repositories.find((one) => one.project === project.path)?.landed ?? [],
  );
  return [
    ...[...tips].flatMap(([commit, tree]) => (passed.has(tree) ? [] : `main was at ${commit}, which passed no check`)),
    ...differs(`commits in ${project.path}`, commits.sort(), landed.sort()),
    ...(project === shared ? [] : differs(`jobs that landed in ${project.path}`, landed.length, room)),
    ...differs(
      `damage in ${project.path}`,
      (await project.sandbox.exec('git', ['-C', project.path, 'fsck', '--no-dangling'])).stderr,
      '',
    ),
    ...differs(`changes in ${project.path}`, await project.git('status', '--porcelain'), ''),
  ];
}

/** Going by the files on the two bases, and not by what muxcrew says. */
function auditBothOrNeither({ projects, shared }, jobs) {
  return jobs.flatMap(({ id, project, repositories }) => {
    const own = projects.find(({ path }) => path === project);
    return repositories.length > 1
      ? differs(`the file of ${id} in the shared repository`, shared.read(id), own.read(`jobs/${id}`))
      : [];
  });
}
