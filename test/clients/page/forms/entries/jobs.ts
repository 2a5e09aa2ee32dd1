import { basename } from 'node:path';
import { Project } from '../../../../support/project.ts';

const FILE = { name: 'notes.txt', mimeType: 'text/plain', buffer: Buffer.from('Remember this.') };
const EMPTY = 'Fill this in.';
const pressing = (name) => (page) => page.getByRole('button', { name, exact: true }).click();

async function secondProject(box) {
  const projects = [await Project.create(box), await Project.create(box)];
  for (const project of projects) await project.json(['project', 'add']);
  return projects[1];
}

/** What the person has said to a job, after its brief. */
async function saidTo(box, job) {
  return (await box.events(job))
    .flatMap(({ type, role, text }) => (type === 'message' && role === 'user' ? text : []))
    .slice(1);
}

async function onCard(box, job, kind, opener, rest) {
  const { id, jobTitle } = await box.api.call('decisions.get', { id: (await box.decision(job, kind)).id });
  return {
    address: `/inbox/${id}`,
    title: `An answer to "${jobTitle}"`,
    open: opener && pressing(opener),
    operation: 'decisions.answer',
    stored: async () => (await box.api.call('decisions.get', { id })).answer,
    ...rest,
  };
}

export const FORMS = [
  [
    'views/new-job.tsx',
    'a new job',
    async (box) => {
      const project = await secondProject(box);
      return {
        address: '/new',
        title: 'A new job',
        typed: {
          Project: basename(project.path),
          'What should the agent do?': 'Mend the gate.',
          'Attach files': FILE,
          'Start later': true,
          Engine: 'demo',
          'Budget in dollars': '2.5',
        },
        wrong: ['Budget in dollars', '-3', /^It cannot be below 0.$/],
        button: 'Create the job',
        operation: 'jobs.create',
        async stored() {
          const listed = await box.api.call('jobs.list', { folder: project.path });
          const jobs = await Promise.all(listed.map(({ id }) => box.api.call('jobs.get', { id })));
          return jobs.map(({ title, state, budgetUsd, attachments }) => [title, state, budgetUsd, attachments.length]);
        },
        expected: [['Mend the gate.', 'backlog', 2.5, 1]],
      };
    },
  ],
  [
    'views/threads.tsx',
    'a new chat',
    async (box) => {
      const project = await secondProject(box);
      const [label, text] = [
        'Ask about the code or the board, or say what to get done',
        project.message([{ say: 'Hello.' }]),
      ];
      return {
        address: '/chat',
        title: 'Chat',
        typed: { Project: basename(project.path), [label]: text, Engine: 'demo' },
        wrong: [label, ' ', EMPTY],
        button: 'Start a chat',
        operation: 'threads.start',
        stored: async () => (await box.api.call('threads.list', { folder: project.path })).map(({ title }) => title),
        expected: [text],
      };
    },
  ],
  [
    'views/job/edit.tsx',
    "a job's edit",
    async (box) => {
      const { id } = await (await Project.create(box)).run([], ['--backlog', '--title', 'The gate']);
      return {
        address: `/jobs/${id}/about`,
        title: 'An edit of "The gate"',
        open: (page) => page.getByText('Edit', { exact: true }).click(),
        typed: { Brief: 'Oil it.', 'Budget in dollars': '3', Check: 'true' },
        other: { Brief: 'Paint it.' },
        wrong: ['Budget in dollars', 'three', /^This must be a number/],
        button: 'Save',
        operation: 'jobs.edit',
        stored: () => box.api.call('jobs.get', { id }).then((job) => [job.brief, job.budgetUsd, job.checkCommand]),
        expected: ['Oil it.', 3, 'true'],
      };
    },
  ],
  [
    'views/job/job.tsx',
    'a follow-up',
    async (box) => {
      const project = await Project.create(box);
      const job = await box.reach(await project.run([{ say: 'Which one?' }]), 'waiting');
      const [label, text] = ['A message to the agent', project.message([{ say: 'Good.' }])];
      return {
        address: `/jobs/${job.id}`,
        title: `A message to "${job.title}"`,
        typed: { [label]: text, 'Attach files': FILE },
        wrong: [label, '', EMPTY],
        button: 'Send',
        operation: 'jobs.say',
        stored: async () => [
          await saidTo(box, job),
          (await box.api.call('jobs.get', { id: job.id })).attachments.length,
        ],
        expected: [[text], 1],
      };
    },
  ],
  [
    'views/job/fork.tsx',
    'a fork',
    async (box) => {
      const project = await Project.create(box);
      const job = await project.run([], ['--backlog', '--title', 'The gate']);
      const [label, text] = ['What should the fork do?', project.message([{ say: 'Good.' }])];
      return {
        address: `/jobs/${job.id}/fork`,
        title: 'A fork of "The gate"',
        typed: { [label]: text, Engine: 'demo' },
        wrong: [label, 'x'.repeat(4 * 1024 * 1024 + 1), /over the limit of 4 MB/],
        button: 'Create the fork',
        operation: 'jobs.fork',
        stored: async () =>
          (await box.api.call('jobs.list', { folder: project.path })).slice(1).map((one) => one.title),
        expected: [text],
      };
    },
  ],
  [
    'views/job/review.tsx',
    'a line comment',
    async (box) => {
      const { id } = await (await Project.create(box)).reviewed({ 'a.txt': 'one\ntwo\n' });
      return {
        address: `/jobs/${id}/diff`,
        title: 'A comment on a.txt:2',
        open: pressing('Line 2'),
        typed: { 'Your comment': 'Why two?' },
        wrong: ['Your comment', 'x'.repeat(10_001), /limited to 10,000 characters/],
        button: 'Add the comment',
        operation: 'review.add',
        stored: async () => (await box.api.call('review.list', { id })).map(({ line, text }) => [line, text]),
        expected: [[2, 'Why two?']],
      };
    },
  ],
  [
    'views/job/review.tsx',
    'an edit of a line comment',
    async (box) => {
      const { id } = await (await Project.create(box)).reviewed({ 'a.txt': 'one\n' });
      await box.api.call('review.add', { id, path: 'a.txt', line: 1, text: 'Why one?' });
      return {
        address: `/jobs/${id}/diff`,
        title: 'An edit of the comment on a.txt:1',
        open: pressing('Edit the comment on a.txt:1'),
        typed: { 'The comment': 'Why not two?' },
        wrong: ['The comment', 'x'.repeat(10_001), /limited to 10,000 characters/],
        button: 'Save the comment',
        operation: 'review.edit',
        isEdit: true,
        stored: async () => (await box.api.call('review.list', { id })).map(({ text }) => text),
        expected: ['Why not two?'],
      };
    },
  ],
  [
    'views/job/review.tsx',
    "a review's note",
    async (box) => {
      const job = await (await Project.create(box)).reviewed({ 'a.txt': 'one\n' });
      await box.api.call('review.add', { id: job.id, path: 'a.txt', line: 1, text: 'Why one?' });
      const label = 'A word on the whole, if you like';
      return {
        address: `/jobs/${job.id}/diff`,
        title: 'The note of a review',
        open: pressing('Your review'),
        typed: { [label]: 'Nearly there.' },
        wrong: [label, 'x'.repeat(10_001), /limited to 10,000 characters/],
        button: 'Send 1 comment',
        operation: 'review.send',
        stored: async () => (await saidTo(box, job)).map((said) => said.includes('Nearly there.')),
        expected: [true],
      };
    },
  ],
  [
    'parts/decision/typed-answer.tsx',
    "a denial's note",
    async (box) =>
      onCard(box, await (await Project.create(box)).run([{ run: 'touch a' }]), 'permission', 'Deny with a note', {
        typed: { 'A note for the agent': 'Not that file.' },
        wrong: ['A note for the agent', 'x'.repeat(1_000_001), /at most/],
        button: 'Deny',
        expected: { options: ['deny'], note: 'Not that file.' },
      }),
  ],
  [
    'parts/decision/typed-answer.tsx',
    'an own answer',
    async (box) => {
      const ask = { text: 'Which?', options: [{ label: 'red' }, { label: 'blue' }], multiple: false };
      return onCard(box, await (await Project.create(box)).run([{ ask }]), 'question', 'My own words', {
        typed: { 'Your answer': 'Green.' },
        wrong: ['Your answer', '', EMPTY],
        button: 'Answer',
        expected: { options: [], note: 'Green.' },
      });
    },
  ],
  [
    'parts/decision/typed-answer.tsx',
    'an edited commit message',
    async (box) =>
      onCard(box, await (await Project.create(box)).reviewed({ a: 'a' }), 'merge', 'Edit the commit message', {
        typed: { 'Your version of the commit message': 'My words' },
        wrong: ['Your version of the commit message', '', EMPTY],
        isEdit: true,
        button: 'Approve this version',
        expected: { options: ['merge'], edited: 'My words' },
      }),
  ],
  [
    'parts/decision/answers.tsx',
    'a choice of several',
    async (box) => {
      const ask = { text: 'Which?', options: [{ label: 'red' }, { label: 'blue' }], multiple: true };
      return onCard(box, await (await Project.create(box)).run([{ ask }]), 'question', undefined, {
        typed: { blue: true },
        isChoiceOnly: true,
        wrong: null,
        button: 'Send',
        expected: { options: ['2'] },
      });
    },
  ],
];
