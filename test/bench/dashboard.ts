import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Project } from '../support/project.ts';
import { accountOf, megabytes, TICKS_PER_SECOND } from './proc.ts';
import { alternate, median, percentile, report } from './report.ts';
import { openScreen } from './screen.ts';
import { line, openJournals } from './streams.ts';

const [JOBS, EVENTS, STREAMS, PER_SECOND] = [10_000, 200_000, 20, 20];
const IDLE_SECONDS = 20;
/** V8 compacts the heap once, about half a minute after the work ends. */
const SETTLE_SECONDS = 60;
const PROSE = `Here is **what** I found in \`cart.js\`.\n\n- ${'some words '.repeat(12)}\n- ${'more words '.repeat(6)}`;
const [OPEN_HELP, CLOSE_HELP] = [
  ['?', 'Keys'],
  ['q', 'help'],
];

/** The real dashboard in tmux, timed from outside: from a key sent to tmux until tmux has the frame. */
export async function benchDashboard(box) {
  const project = await Project.create(box);
  const journals = await fill(box, project);
  writeFileSync(box.home.dashboard, '{"isWelcomed":true}');
  const screen = await openScreen(box, project.path);
  const pidFile = box.path();
  const open = () => screen.press(`"sh -c 'echo \\$\\$ > ${pidFile}; exec muxcrew'" Enter`, 'Backlog');

  const bare = () => screen.press(`"node -p 6*7+0.5" Enter`, '42.5');
  const [floor, first] = await alternate(11, bare, async () => {
    const ms = await open();
    await screen.press('q', 'ready>');
    return ms;
  });
  report('first frame with cards', first, ' ms', { atMost: 400 }, `${(first / floor).toFixed(1)}× a bare node`);

  await open();
  const pid = Number(readFileSync(pidFile, 'utf8'));
  let written = 0;
  const streaming = setInterval(
    () => appendFileSync(journals[written++ % STREAMS].journal, `${line({ text: `${written}. ${PROSE}` })}\n`),
    1000 / STREAMS / PER_SECOND,
  );
  async function measure(name, ...presses) {
    const delays = [];
    for (let round = 0; round < 100; round++) {
      for (const [keys, text] of presses) {
        await sleep(40);
        delays.push(await screen.press(keys, text));
      }
    }
    report(
      `key to frame, p95: ${name}`,
      percentile(delays, 95),
      ' ms',
      { atMost: 30 },
      `p50 ${median(delays).toFixed(1)} ms`,
    );
  }

  // The streams draw nothing in these two views, so any output is the key's. Elsewhere it is told by its text.
  await screen.press('h', '▌');
  await measure('board', ['j', ''], ['j', '']);
  await screen.press('l o', 'found');
  await screen.press('PPage', 'follow');
  await measure('transcript', ['PPage', ' '], ['PPage', ' ']);
  await screen.press('w', 'running');
  await measure('side by side', ['Tab', '▌'], ['BTab', '▌']);
  await measure('help over it', OPEN_HELP, CLOSE_HELP);
  clearInterval(streaming);
  const peak = Number(/^VmHWM:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
  report(
    'dashboard RSS at its peak',
    peak,
    ' MB',
    { atMost: 150 },
    `${megabytes(pid, 'Rss').toFixed(0)} MB at the end, ${written} events streamed`,
  );

  for (const [name, key, text] of [
    ['five spinners', 'Tab', '▌'],
    ['board', 'b', 'Backlog'],
  ]) {
    await screen.press(key, text);
    await sleep(SETTLE_SECONDS * 1000);
    const before = accountOf(pid).ticks;
    await sleep(IDLE_SECONDS * 1000);
    report(
      `idle CPU: ${name}`,
      ((accountOf(pid).ticks - before) / TICKS_PER_SECOND / IDLE_SECONDS) * 100,
      '%',
      { atMost: 1 },
      `over ${IDLE_SECONDS} s`,
    );
  }
  screen.close();
}

/** Copies of one real job: 20 at work, the first with the long transcript, 1,000 in the backlog and the rest done. */
async function fill(box, project) {
  const copyParts = ['tasks', 'conversations', 'workspaces', 'checkouts']
    .map(
      (table) => `insert into ${table}
        select (jsonb_populate_record(original, jsonb_build_object('id', jobs.id, 'workspace_id', jobs.id))).*
        from ${table} as original, jobs where number > 1;`,
    )
    .join('\n');
  await box.api.call('jobs.create', { folder: project.path, brief: 'the original', engine: 'demo', backlog: true });
  await box.query(`
    insert into jobs overriding system value
    select (jsonb_populate_record(jobs, jsonb_build_object('id', 'j' || lpad(n::text, 7, '0'), 'number', n + 1,
      'title', 'Fix the failing test number ' || n,
      'state', case when n <= ${STREAMS} then 'running' when n <= 1000 then 'backlog' else 'done' end))).*
    from jobs, generate_series(1, ${JOBS - 1}) as n;
    ${copyParts}
    insert into events (job_id, run_id, type, json)
    select 'j0000001', 'old', 'message', replace('${line({ text: `COUNT ${PROSE}` })}', 'COUNT', n::text || repeat(' and so on', n % 7))
    from generate_series(1, ${EVENTS}) as n;
    analyze`);
  return openJournals(
    box,
    STREAMS,
    Array.from({ length: STREAMS }, (_, index) => `j${String(index + 1).padStart(7, '0')}`),
  );
}
