import { existsSync, renameSync } from 'node:fs';
import { basename } from 'node:path';
import { onTestFinished } from 'vitest';
import which from 'which';
import { GitHubStandIn, HOST } from '../../../../support/github.ts';
import { Project } from '../../../../support/project.ts';
import { SshHost } from '../../../../support/sshd.ts';

const NEVER_SOON = '0 0 29 2 *';
const unfolding = (text) => (page) => page.locator('summary', { hasText: text }).click();

async function added(box) {
  const project = await Project.create(box);
  await project.configure('engine', 'demo');
  return { project, folder: project.path, here: `?project=${project.path}` };
}

/** The real gh, pointed at the stand-in for the length of one test. */
async function useGitHub(box) {
  const github = new GitHubStandIn();
  const env = Object.entries(await github.start()).map(([name, value]) => `${name}='${value}'`);
  new Project(box, box.bin).write({ gh: `#!/bin/sh\n${env.join(' ')} exec '${which.sync('gh')}' "$@"\n` });
  onTestFinished(() => github.close());
  return github;
}

export const FORMS = [
  [
    'views/setting.tsx',
    "a project's cap",
    async (box) => {
      const { project, folder, here } = await added(box);
      return {
        address: `/settings${here}`,
        title: `Budget of a job in ${basename(folder)}`,
        typed: { 'Budget of a job': '12' },
        other: { 'Budget of a job': '7' },
        wrong: ['Budget of a job', '1,5', 'can be read in two ways'],
        operation: 'config.set',
        stored: () => project.json(['config', 'get', '--project', 'job_budget_usd']),
        expected: 12,
      };
    },
  ],
  [
    'views/routine-form.tsx',
    'a new routine',
    async (box) => {
      await added(box);
      const { folder } = await added(box);
      await box.api.call('routines.add', { folder, name: 'taken', kind: 'chat', cron: NEVER_SOON, prompt: 'Hi.' });
      return {
        address: '/new-routine',
        title: 'A new routine',
        typed: {
          Name: 'nightly',
          Project: basename(folder),
          Kind: 'Task',
          Prompt: 'Tidy up.',
          'Cron line': NEVER_SOON,
          'Time zone': 'Asia/Tokyo',
        },
        wrong: ['Name', 'taken', /already\. Choose another name\.$/],
        button: 'Add it',
        operation: 'routines.add',
        stored: async () =>
          (await box.api.call('routines.list', { folder })).map(
            ({ name, kind, zone }) => name === 'nightly' && [kind, zone],
          ),
        expected: [['task', 'Asia/Tokyo'], false],
      };
    },
  ],
  [
    'views/routine-form.tsx',
    'a routine',
    async (box) => {
      const { folder, here } = await added(box);
      await box.api.call('routines.add', { folder, name: 'daily', kind: 'chat', cron: NEVER_SOON, prompt: 'Hi.' });
      return {
        address: `/routines/daily${here}`,
        title: 'The routine daily',
        open: unfolding('Edit'),
        typed: { Prompt: 'Mine.', 'Minutes to wait for you': '5' },
        other: { Prompt: 'Theirs.' },
        wrong: ['Minutes to wait for you', '5000', 'from 0 to 1,440 minutes'],
        button: 'Save',
        operation: 'routines.edit',
        stored: async () =>
          (await box.api.call('routines.list', { folder })).map((one) => [one.prompt, one.askMinutes]),
        expected: [['Mine.', 5]],
      };
    },
  ],
  [
    'views/team-form.tsx',
    'a new team',
    async (box) => {
      const { project, folder, here } = await added(box);
      await project.json(['team', 'new', 'taken', 'a', 'b']);
      return {
        address: `/teams${here}`,
        title: 'A new team',
        open: unfolding('A new team'),
        typed: { "The team's name": 'web', 'Member 2': 'ui', Leader: 'ui' },
        wrong: ["The team's name", 'taken', 'already'],
        button: 'Add the team',
        operation: 'teams.save',
        stored: async () => (await box.api.call('teams.list', { folder })).map(({ name, leader }) => [name, leader]),
        expected: [
          ['taken', 'a'],
          ['web', 'ui'],
        ],
      };
    },
  ],
  [
    'views/team-form.tsx',
    'a team',
    async (box) => {
      const { project, folder, here } = await added(box);
      await project.json(['team', 'new', 'web', 'lead', 'coder']);
      return {
        address: `/teams${here}`,
        title: 'The team web',
        open: unfolding('lead (leads)'),
        typed: { 'Member 2': 'mine' },
        other: { 'Member 2': 'theirs' },
        wrong: ['Member 2', 'x'.repeat(65), 'up to 64'],
        button: 'Save',
        operation: 'teams.save',
        stored: async () => (await box.api.call('teams.list', { folder }))[0].members,
        expected: [{ name: 'lead' }, { name: 'mine' }],
      };
    },
  ],
  [
    'views/library/new-name.tsx',
    "a new workflow's name",
    async (box) => {
      const { project, here } = await added(box);
      project.write({ '.muxcrew/workflows/taken.yaml': 'steps:\n  - id: a\n    run: "true"\n' });
      return {
        address: `/teams${here}`,
        title: 'A new workflow',
        typed: { 'The name of a new workflow': 'ship' },
        wrong: ['The name of a new workflow', 'taken', 'has this name'],
        button: 'Draw it',
        stored: async (page) => page.url().includes('/workflows/ship'),
        expected: true,
      };
    },
  ],
  [
    'views/job/room.tsx',
    'a new member',
    async (box) => {
      const { project } = await added(box);
      await project.json(['team', 'new', 'web', 'lead', 'coder']);
      const job = await project.json(['run', project.message([{ run: 'touch a' }]), '--team', 'web']);
      await box.decision(job);
      return {
        address: `/jobs/${job.id}/team`,
        title: 'A new member of web',
        typed: { 'An agent or a role': 'tester' },
        wrong: ['An agent or a role', 'who?', 'letters, digits and dashes'],
        button: 'Add a member',
        operation: 'teams.spawn',
        stored: async () => (await box.api.call('crew.room', { id: job.id })).members.map(({ name }) => name),
        expected: ['lead', 'coder', 'tester'],
      };
    },
  ],
  [
    'views/maintenance.tsx',
    'issues to import',
    async (box) => {
      const { project, folder, here } = await added(box);
      await project.git('remote', 'add', 'origin', `git@${HOST}:acme/shop.git`);
      const github = await useGitHub(box);
      const issue = { title: 'A bug', body: '', html_url: `http://${HOST}/acme/shop/issues/2`, user: { login: 'a' } };
      github.issues = [{ number: 2, ...issue }];
      const label = `Issues of ${basename(folder)}`;
      return {
        address: `/settings${here}`,
        title: `Issues to import into ${basename(folder)}`,
        typed: { [label]: '#2' },
        wrong: [label, 'the second', 'Give their numbers'],
        button: 'Import into the backlog',
        operation: 'github.import',
        stored: async () => (await box.api.call('jobs.list', { folder })).map(({ title }) => title),
        expected: ['A bug'],
      };
    },
  ],
  [
    'views/maintenance.tsx',
    'a repository to clone',
    async (box) => {
      const { folder } = await added(box);
      await useGitHub(box);
      for (const scheme of ['http', 'https'])
        await box.exec('git', [
          'config',
          '--global',
          '--add',
          `url.${folder}.insteadOf`,
          `${scheme}://${HOST}/acme/shop.git`,
        ]);
      const into = box.path('clone');
      return {
        address: '/settings',
        title: 'A repository to clone',
        typed: { Repository: 'acme/shop', "The new folder's whole path": into },
        wrong: ["The new folder's whole path", folder, 'is there already'],
        button: 'Clone it',
        operation: 'github.clone',
        stored: async () => existsSync(`${into}/README.md`),
        expected: true,
      };
    },
  ],
  [
    'views/maintenance.tsx',
    "a moved project's folder",
    async (box) => {
      const { folder, here } = await added(box);
      const [label, to] = ['The whole path of its new folder', box.path('moved')];
      renameSync(folder, to);
      return {
        address: `/settings${here}`,
        title: `The new folder of ${basename(folder)}`,
        typed: { [label]: to },
        wrong: [label, `${to}x`, `${to}x`],
        button: 'Point muxcrew there',
        operation: 'projects.move',
        stored: async () => (await box.api.call('projects.list', {})).some(({ path }) => path === to),
        expected: true,
      };
    },
  ],
  [
    'views/hosts.tsx',
    'a new host',
    async (box) => {
      const host = await SshHost.start(box);
      onTestFinished(() => box.api.call('hosts.remove', { name: 'box' }).finally(() => host.close()));
      return {
        address: '/settings',
        title: 'A new host',
        typed: { "The host's name": 'box', 'Its address': host.address, 'Agents there at once': '3' },
        wrong: ['Its address', 'box', /ssh:\/\//],
        button: 'Add the host',
        operation: 'hosts.add',
        stored: async () => (await box.api.call('hosts.list', {})).slice(1).map(({ name, slots }) => [name, slots.max]),
        expected: [['box', 3]],
      };
    },
  ],
];
