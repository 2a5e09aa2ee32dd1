import { basename, join } from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { Project } from '../../../../support/project.ts';

const WORKFLOW = '.muxcrew/workflows/w.yaml';
const stepsWith = (prompt) => `steps:\n  - id: plan\n    prompt: ${prompt}\n`;

async function projectWith(box, files) {
  const project = await Project.create(box, files);
  await project.configure('engine', 'demo');
  return project;
}

const fileOf = (kind, title, file) => [
  'views/library/entry.tsx',
  `the file of one of the ${kind}`,
  async (box) => {
    const project = await projectWith(box, { [file]: 'Be kind.' });
    const label = join(project.path, file);
    return {
      address: `/${kind}/critic?project=${project.path}`,
      title,
      typed: { [label]: 'Be strict.' },
      other: { [label]: 'Be brief.' },
      wrong: [label, '---\nname: critic', /Its settings have no end/],
      button: 'Save',
      operation: `${kind}.save`,
      stored: () => project.read(file),
      expected: 'Be strict.',
    };
  },
];

async function ofBrain(box, text) {
  const { path: folder } = await projectWith(box);
  if (text) await box.api.call('brain.save', { folder, text });
  return {
    folder,
    address: `/brain?project=${folder}`,
    operation: 'brain.save',
    stored: async () => (await box.api.call('brain.list', { folder })).map((note) => note.text),
    expected: ['Money is in cents.'],
  };
}

export const FORMS = [
  fileOf('agents', 'Agent critic', '.muxcrew/agents/critic.md'),
  fileOf('skills', 'Skill critic', '.muxcrew/skills/critic/SKILL.md'),
  [
    'views/library/new-name.tsx',
    'the name of a new agent',
    async (box) => {
      const project = await projectWith(box, { '.muxcrew/agents/critic.md': 'Be kind.' });
      const label = 'The name of a new agent';
      return {
        address: `/agents?project=${project.path}`,
        title: 'A new agent',
        typed: { [label]: 'judge' },
        wrong: [label, 'critic', /has this name/],
        button: 'Write it',
        stored: (page) => page.url().includes('/agents/judge'),
        expected: true,
      };
    },
  ],
  [
    'views/library/notes.tsx',
    'a new note',
    async (box) => {
      const brain = await ofBrain(box);
      const label = 'A note that every run of this project receives';
      return {
        ...brain,
        title: `A new note on ${basename(brain.folder)}`,
        typed: { [label]: 'Money is in cents.' },
        wrong: [label, 'x'.repeat(40_001), /at most 40000 characters/],
        button: 'Add it',
      };
    },
  ],
  [
    'views/library/notes.tsx',
    'a note',
    async (box) => {
      const brain = await ofBrain(box, 'Money is in dollars.');
      return {
        ...brain,
        title: `A note on ${basename(brain.folder)}`,
        open: (page) => page.getByRole('button', { name: 'Edit' }).click(),
        typed: { 'The note': 'Money is in cents.' },
        other: { 'The note': 'Money is in euros.' },
        wrong: ['The note', ' ', 'Fill this in.'],
        button: 'Save the note',
      };
    },
  ],
  [
    'views/workflows/workflow.tsx',
    "a workflow's YAML",
    async (box) => {
      const project = await projectWith(box, { [WORKFLOW]: stepsWith('Old.') });
      return {
        address: `/workflows/w?project=${project.path}&as=YAML`,
        title: 'Workflow w',
        typed: { 'The file': stepsWith('Mine.') },
        other: { 'The file': stepsWith('Theirs.') },
        wrong: ['The file', `${stepsWith('Mine.')}    needs: gone\n`, /there is no step gone/],
        button: 'Save',
        operation: 'workflows.save',
        stored: () => project.read(WORKFLOW),
        expected: stepsWith('Mine.'),
      };
    },
  ],
  [
    'views/workflows/workflow.tsx',
    "a workflow's step",
    async (box) => {
      const project = await projectWith(box, { [WORKFLOW]: stepsWith('Old.') });
      const label = 'Its prompt, command or question';
      return {
        address: `/workflows/w?project=${project.path}&step=plan`,
        title: 'Workflow w',
        typed: { [label]: 'Mine.' },
        other: { [label]: 'Theirs.' },
        wrong: [label, '{{ steps.gone.output }}', /names no step/],
        button: 'Save',
        operation: 'workflows.save',
        stored: () => parse(project.read(WORKFLOW)).steps,
        expected: [{ id: 'plan', prompt: 'Mine.' }],
      };
    },
  ],
  [
    'views/workflows/workflow.tsx',
    'the id of a new step',
    async (box) => {
      const project = await projectWith(box, { [WORKFLOW]: stepsWith('Old.') });
      return {
        address: `/workflows/w?project=${project.path}`,
        title: 'A new step of w',
        typed: { 'The id of a new step': 'test' },
        wrong: ['The id of a new step', 'plan', 'There is a step plan already.'],
        button: 'Add the step',
        // The step goes into the workflow's draft, which has its own button.
        async stored(page) {
          if (await page.getByText('Not saved', { exact: true }).isVisible())
            await page.getByRole('button', { name: 'Save', exact: true }).click();
          return parse(project.read(WORKFLOW)).steps.map(({ id }) => id);
        },
        expected: ['plan', 'test'],
      };
    },
  ],
  [
    'views/workflows/workflow.tsx',
    "a workflow's run",
    async (box) => {
      const project = await projectWith(box, { [WORKFLOW]: 'steps:\n  - id: agree\n    ask: "{{ brief }}"\n' });
      return {
        address: `/workflows/w?project=${project.path}`,
        title: 'A run of w',
        typed: { 'A brief, if it takes one': 'Add gift cards' },
        wrong: null,
        button: 'Save and run',
        operation: 'workflows.run',
        stored: async () => (await box.api.call('jobs.list', { folder: project.path })).map(({ title }) => title),
        expected: [expect.stringContaining('Add gift cards')],
      };
    },
  ],
];
