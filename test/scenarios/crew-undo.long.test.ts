import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { Project } from '../support/project.ts';
import { eventually, shellWaitFor } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

const write = (name) => ({ write: name, content: `${name}\n` });
const send = (to, text) => ({ tool: 'agent_send', input: { to, text } });
const roomOf = ({ id }) => box.api.call('crew.room', { id });
const statesOf = async (job) => (await roomOf(job)).steps.map(({ id, state }) => `${id} ${state}`).join(', ');
const memberOf = async (job, name) => (await roomOf(job)).members.find((one) => one.name === name);
const rewind = ({ id }, to) => box.api.call('jobs.rewind', { id, to });
const checkpointsOf = ({ id }) => box.api.call('jobs.checkpoints', { id });
const retry = ({ id }) => box.api.call('jobs.retry', { id });
const answer = async (job, kind, choice) =>
  box.api.call('decisions.answer', { id: (await box.decision(job, kind)).id, ...choice });

/** The runs of its members that follow those which `earlier` lists. */
const runsSince = (earlier, { runs }) =>
  runs
    .slice(earlier.runs.length)
    .flatMap(({ purpose }) => (purpose === 'member' || purpose === 'command' ? purpose : []));

async function start(describe, project) {
  project ??= await Project.create(box);
  await project.configure('engine', 'demo');
  project.write({ '.muxcrew/workflows/w.yaml': stringify({ steps: describe((...steps) => project.message(steps)) }) });
  return { project, job: await project.json(['workflow', 'run', 'w']) };
}

test('steps go back with the files, come forward again, and only those that were taken back run again', async () => {
  const { project, job } = await start((scene) => [
    { id: 'plan', prompt: scene({ say: 'The plan.' }) },
    { id: 'build', needs: 'plan', session: 'continue', prompt: scene(write('a'), write('b'), { say: 'Built.' }) },
    { id: 'agree', needs: 'build', ask: '{{ steps.build.output }}' },
    { id: 'note', needs: 'agree', run: 'echo "$SAID" >> notes', env: { SAID: '{{ steps.agree.output }}' } },
  ]);
  await answer(job, 'step', { role: 'approve', edited: 'First answer.' });
  const done = await box.reach(job, 'review');
  const files = project.worktree(done);
  expect((await checkpointsOf(job)).map(({ label, step }) => [label, step])).toEqual([
    ['at the start', null],
    ['after Edit a, in step build', 'build'],
    ['after Edit b, in step build', 'build'],
    ['once you had answered, in step agree', 'agree'],
    ['after its command, in step note', 'note'],
  ]);

  const first = await project.json(['undo', job.id]);
  expect([first.state, first.status.kind, first.rewound.toDo, files.read('notes'), await statesOf(job)]).toEqual([
    'waiting',
    'interrupted',
    ['note'],
    undefined,
    'plan done, build done, agree done, note backlog',
  ]);
  expect(first.reason).toContain('step note is still to do');
  await rewind(job, 3);
  expect(await statesOf(job)).toBe('plan done, build done, agree backlog, note backlog');
  await rewind(job, 2);
  expect(await statesOf(job)).toBe('plan done, build waiting, agree backlog, note backlog');
  await rewind(job, 1);
  expect([files.read('a'), await statesOf(job), (await roomOf(job)).members.map(({ name }) => name)]).toEqual([
    undefined,
    'plan done, build backlog, agree backlog, note backlog',
    ['plan'],
  ]);

  await rewind(job, first.rewound.from);
  const forward = await box.reach(job, 'review');
  expect([files.read('notes'), await statesOf(job), runsSince(done, forward), forward.summary]).toEqual([
    'First answer.\n',
    'plan done, build done, agree done, note done',
    [],
    'Built.',
  ]);

  await rewind(job, 1);
  await retry(job);
  await answer(job, 'step', { role: 'approve', edited: 'Second answer.' });
  const again = await box.reach(job, 'review');
  expect([files.read('notes'), runsSince(forward, again)]).toEqual(['Second answer.\n', ['member', 'command']]);
  expect((await box.taskOf(await memberOf(job, 'plan'))).prompt).toContain('put the files back');

  await rewind(job, first.rewound.from);
  expect([files.read('notes'), (await roomOf(job)).steps[2].outputs]).toEqual(['First answer.\n', ['First answer.']]);
});

test('an agent that was undone half way goes on in its conversation, and one undone wholly begins a new one', async () => {
  const { project, job } = await start((scene) => [{ id: 'build', prompt: scene(write('a'), write('b')) }]);
  await box.reach(job, 'review');
  const member = await memberOf(job, 'build');
  box.script('put the files back', [write('c')]);
  await rewind(job);
  await retry(job);
  await box.reach(job, 'review');
  expect([await project.diffOf(job), (await box.taskOf(member)).launch.sessionId]).toEqual([
    ['a', 'c'],
    expect.any(String),
  ]);

  await rewind(job, 1);
  for (const command of [
    ['say', member.id, 'hello'],
    ['restore', member.id],
  ])
    expect((await project.muxcrew(command)).stderr).toContain(`An undo took ${member.id} back`);
  await project.json(['say', job.id, project.message([write('d')])]);
  await box.reach(job, 'review');
  expect([await project.diffOf(job), (await box.taskOf(await memberOf(job, 'build'))).launch.sessionId]).toEqual([
    ['a', 'b', 'd'],
    null,
  ]);
});

test("a round that a gate's note began is undone, and the gate asks about the earlier one again", async () => {
  const { project, job } = await start((scene) => [
    { id: 'look', prompt: scene() },
    { id: 'draft', needs: 'look', session: 'continue', prompt: scene(write('a'), { say: 'First.' }) },
    { id: 'agree', needs: 'draft', ask: '{{ steps.draft.output }}' },
  ]);
  await answer(job, 'step', { options: ['change'], note: project.message([write('b'), { say: 'Second.' }]) });
  expect((await box.decision(job, 'step')).body).toBe('Second.');
  const undone = await rewind(job);
  await retry(job);
  expect((await box.decision(job, 'step')).body).toBe('First.');
  await answer(job, 'step', { role: 'approve' });
  expect([runsSince(undone, await box.reach(job, 'review')), await project.diffOf(job)]).toEqual([[], ['a']]);
});

test('an undo of the attempt that was kept asks for the pick again, and one further back has new attempts made', async () => {
  const script = box.path();
  writeFileSync(script, 'touch "$(basename "$PWD")"');
  const project = await Project.create(box);
  await project.configure('mode', 'full-auto');
  await project.configure('allow_full_auto', true);
  const { job } = await start(
    (scene) => [
      { id: 'ground', run: 'touch .ground' },
      {
        id: 'try',
        needs: 'ground',
        strategy: { parallel: 2, isolated_worktrees: true },
        prompt: scene({ run: `sh ${script}` }),
      },
    ],
    project,
  );
  await answer(job, 'attempt', { options: ['1'] });
  const done = await box.reach(job, 'review');
  const second = await memberOf(job, 'try-2');
  await eventually(async () => (await box.api.call('jobs.get', { id: second.id })).cleanup === 'removed');
  await rewind(job);
  await retry(job);
  await answer(job, 'attempt', { options: ['2'] });
  expect([runsSince(done, await box.reach(job, 'review')), await project.diffOf(job)]).toEqual([
    [],
    ['.ground', second.id],
  ]);

  await rewind(job, 1);
  await retry(job);
  await answer(job, 'attempt', { options: ['2'] });
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['.ground', (await memberOf(job, 'try-2')).id]);
  expect(await project.diffOf(job)).not.toContain(second.id);
});

test('steps that ran at once while the daemon was down are all run again, in a workflow with no agent to talk to', async () => {
  const [gate, log] = [box.path(), box.path()];
  const step = (id) => ({ id, run: `echo ${id} >> ${log}; ${shellWaitFor(gate)}; echo ${id} >> ${id}` });
  const { project, job } = await start(() => [step('a'), step('b')]);
  await eventually(() => existsSync(log) && readFileSync(log, 'utf8').length === 4);
  await box.killDaemon();
  writeFileSync(gate, '');
  await box.json(['up']);
  const files = project.worktree(await box.reach(job, 'review'));
  expect((await rewind(job, 1)).rewound.toDo).toEqual(['a', 'b']);
  await project.json(['say', job.id, 'Once more, please.']);
  await box.reach(job, 'review');
  expect([files.read('a'), files.read('b')]).toEqual(['a\n', 'b\n']);
});

test('an undo that the daemon dies in is finished when it starts again', async () => {
  const [armed, reached, gate] = [box.path(), box.path(), box.path()];
  const project = await Project.create(box, { '.gitattributes': 'slow filter=slow\n', slow: 'before\n' });
  const pause = `if [ -e ${armed} ]; then rm ${armed}; touch ${reached}; ${shellWaitFor(gate)}; fi; cat`;
  await project.git('config', 'filter.slow.smudge', pause);
  const { job } = await start(() => [{ id: 'edit', run: 'echo after >> slow; touch new' }], project);
  const files = project.worktree(await box.reach(job, 'review'));
  writeFileSync(armed, '');
  const undoing = rewind(job).catch(() => 'cut off');
  await eventually(() => existsSync(reached));
  await box.killDaemon();
  expect(await undoing).toBe('cut off');
  await box.json(['up']);
  writeFileSync(gate, '');
  expect([files.read('slow'), files.read('new'), await statesOf(job)]).toEqual(['before\n', undefined, 'edit backlog']);
  await rewind(job, 2);
  await box.reach(job, 'review');
  expect([files.read('slow'), await statesOf(job)]).toEqual(['before\nafter\n', 'edit done']);
});

test('in a folder that is edited in place, a command is undone with its step', async () => {
  const project = await Project.create(box);
  await project.json(['project', 'add', '--in-place']);
  const { job } = await start(
    () => [
      { id: 'one', run: 'echo 1 >> log' },
      { id: 'two', needs: 'one', run: 'echo 2 >> log' },
    ],
    project,
  );
  await box.reach(job, 'done');
  project.write({ mine: 'mine' });
  expect([(await rewind(job)).state, project.read('log'), await statesOf(job)]).toEqual([
    'waiting',
    '1\n',
    'one done, two backlog',
  ]);
  await retry(job);
  await box.reach(job, 'done');
  expect([project.read('log'), project.read('mine')]).toEqual(['1\n2\n', 'mine']);
});

test('where nothing is known of its steps, as of a job from an earlier release, the files go back with a warning', async () => {
  const { project, job } = await start((scene) => [{ id: 'build', prompt: scene(write('a'), write('b')) }]);
  await box.reach(job, 'review');
  await box.query(`delete from crew_snapshots where job_id = '${job.id}'`);
  expect((await project.muxcrew(['undo', job.id])).stderr).toContain('only the files went back');
  await box.reach(job, 'review');
  expect([await project.diffOf(job), await statesOf(job)]).toEqual([['a'], 'build done']);
});

test("a team's messages and turns go back with the files, and forward again", async () => {
  const project = await Project.create(box);
  await project.configure('engine', 'demo');
  await project.json(['team', 'new', 't', 'lead', 'api', 'ui']);
  const brief = project.message([write('plan'), send('api', 'Do the API.')]);
  box.script('Do the API.', [write('api'), send('ui', 'Do the UI.')]);
  box.script('Do the UI.', [write('ui'), { say: 'UI done.' }]);
  box.script('Report from ui', [{ say: 'All done.' }]);
  const job = await box.reach(await project.json(['run', brief, '--team', 't']), 'review');
  const said = async () => (await roomOf(job)).messages.map(({ text }) => text);
  expect((await checkpointsOf(job)).at(-1)).toMatchObject({ label: 'after Edit ui, by ui', member: 'ui' });

  const undone = await rewind(job);
  expect([undone.state, undone.rewound.toDo, await said()]).toEqual([
    'waiting',
    expect.arrayContaining(['ui']),
    ['Do the API.', 'Do the UI.'],
  ]);
  await rewind(job, 1);
  expect([await said(), existsSync(join(job.worktree, 'plan'))]).toEqual([[], false]);
  await rewind(job, undone.rewound.from);
  const forward = await box.reach(job, 'review');
  expect([await said(), runsSince(job, forward)]).toEqual([['Do the API.', 'Do the UI.', 'UI done.'], []]);

  await rewind(job, 1);
  await retry(job);
  const again = await box.reach(job, 'review');
  expect([again.summary, await said(), await project.diffOf(job), runsSince(forward, again).length]).toEqual([
    'All done.',
    ['Do the API.', 'Do the UI.', 'UI done.'],
    ['api', 'plan', 'ui'],
    4,
  ]);
});

test("an undone workflow's card lets it go on with no turn for an agent, or hands it in without the rest", async () => {
  const { project, job } = await start((scene) => [
    { id: 'build', prompt: scene(write('a')) },
    { id: 'format', needs: 'build', run: 'touch formatted' },
  ]);
  const done = await box.reach(job, 'review');
  await rewind(job);
  await answer(job, 'paused', { options: ['continue'] });
  expect([runsSince(done, await box.reach(job, 'review')), await project.diffOf(job)]).toEqual([
    ['command'],
    ['a', 'formatted'],
  ]);

  await rewind(job);
  await project.json(['say', job.id, project.message([write('b')])]);
  expect(runsSince(done, await box.reach(job, 'review'))).toEqual(['command', 'member', 'command']);

  await rewind(job);
  await answer(job, 'paused', { options: ['hand-in'] });
  expect((await box.decision(job, 'merge')).body).toContain('handed in unfinished: step format is still to do');
  await answer(job, 'merge', { role: 'deny', note: project.message([write('c')]) });
  await box.reach(job, 'review');
  expect([await project.diffOf(job), await statesOf(job)]).toEqual([['a', 'b', 'c'], 'build done, format backlog']);
});

test('an undo stops a command that is under way, and takes back what it has written so far', async () => {
  const gate = box.path();
  const { project, job } = await start(() => [
    { id: 'one', run: 'echo 1 >> log' },
    { id: 'two', needs: 'one', run: `echo 2 >> log; ${shellWaitFor(gate)}` },
  ]);
  const files = project.worktree(await box.reach(job, 'running'));
  await eventually(() => files.read('log') === '1\n2\n');
  await rewind(job);
  expect([files.read('log'), await statesOf(job)]).toEqual(['1\n', 'one done, two backlog']);
  writeFileSync(gate, '');
  await retry(job);
  await box.reach(job, 'review');
  expect(files.read('log')).toBe('1\n2\n');
});

test('an answer from before any file changed is kept by an undo, and asked for again by a rewind to the start', async () => {
  const { project, job } = await start(() => [
    { id: 'name', ask: 'Which name?' },
    { id: 'make', needs: 'name', run: 'touch "$NAME"', env: { NAME: '{{ steps.name.output }}' } },
  ]);
  await answer(job, 'step', { role: 'approve', edited: 'wrong' });
  await box.reach(job, 'review');
  expect((await rewind(job)).rewound.toDo).toEqual(['make']);
  expect((await rewind(job, 1)).rewound).toMatchObject({ toDo: ['name', 'make'], paths: [] });
  await retry(job);
  await answer(job, 'step', { role: 'approve', edited: 'right' });
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['right']);
});

test('a teammate that was undone half way goes on alone, and not at all once the job was handed in without it', async () => {
  const project = await Project.create(box);
  await project.configure('engine', 'demo');
  await project.json(['team', 'new', 't', 'lead', 'coder']);
  const brief = project.message([send('coder', 'Write both.')]);
  box.script('Write both.', [write('one'), write('two'), { say: 'Both written.' }]);
  box.script('is unfinished: go on', [write('again'), { say: 'Written again.' }]);
  box.script('Report from coder', [{ say: 'Done.' }]);
  const job = await box.reach(await project.json(['run', brief, '--team', 't']), 'review');
  await rewind(job);
  await answer(job, 'paused', { options: ['continue'] });
  await box.reach(job, 'review');
  expect([await project.diffOf(job), (await roomOf(job)).messages.map(({ text }) => text)]).toEqual([
    ['again', 'one'],
    ['Write both.', 'Written again.'],
  ]);

  await rewind(job);
  await answer(job, 'paused', { options: ['hand-in'] });
  await answer(job, 'merge', { role: 'deny', note: project.message([write('wish')]) });
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['one', 'wish']);
});

test('a workflow that is handed in with no change left can still go on with its steps', async () => {
  const { project, job } = await start(() => [{ id: 'make', run: 'touch a' }]);
  await box.reach(job, 'review');
  await rewind(job);
  await answer(job, 'paused', { options: ['hand-in'] });
  await answer(job, 'paused', { options: ['continue'] });
  expect((await box.decision(job, 'merge')).body).not.toContain('unfinished');
  expect(await project.diffOf(job)).toEqual(['a']);
});
