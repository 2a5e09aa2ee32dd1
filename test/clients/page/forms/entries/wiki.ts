import { Project } from '../../../../support/project.ts';

const EMPTY = 'Fill this in.';
const TOO_LONG = ['x'.repeat(201), /over the limit of 200 characters/];
const opening = (summary) => (page) => page.getByText(summary).click();
const openActions = opening('Add under it');

async function wikiWith(box, ...titles) {
  const project = await Project.create(box);
  await project.configure('engine', 'demo');
  await project.json(['project', 'add']);
  const wiki = (name, input) => box.api.call(`wiki.${name}`, { folder: project.path, ...input });
  const ids = [];
  for (const title of titles) ids.push((await wiki('create', { title })).id);
  return { project, wiki, id: ids[0], home: `/wiki?project=${encodeURIComponent(project.path)}` };
}

export const FORMS = [
  [
    'views/wiki/editing.tsx',
    'a wiki page',
    async (box) => {
      const { wiki, id } = await wikiWith(box, 'Releases');
      return {
        address: `/wiki/${id}/edit`,
        title: 'The wiki page @releases',
        typed: { 'The page': 'Tag it first.', Title: 'Release steps' },
        other: { Title: 'Shipping' },
        wrong: ['Title', ...TOO_LONG],
        operation: 'wiki.save',
        stored: () => wiki('get', { page: id }).then(({ title, text }) => [title, text]),
        expected: ['Release steps', 'Tag it first.'],
      };
    },
  ],
  [
    'views/wiki/home.tsx',
    'a new wiki page',
    async (box) => {
      const { wiki, home } = await wikiWith(box);
      return {
        address: home,
        title: 'A new wiki page',
        typed: { 'The title of a new page': 'Refunds' },
        wrong: ['The title of a new page', ...TOO_LONG],
        button: 'Add the page',
        operation: 'wiki.create',
        stored: async () => (await wiki('list')).map(({ title }) => title),
        expected: ['Refunds'],
      };
    },
  ],
  [
    'views/wiki/home.tsx',
    "a topic for an agent's wiki page",
    async (box) => {
      const { project, wiki, home } = await wikiWith(box);
      return {
        address: home,
        title: "A topic for an agent's wiki page",
        open: opening('Have an agent write one'),
        typed: { 'Its topic': project.message([{ say: '# Checkout\n\nIt adds up.' }]), Engine: 'demo' },
        wrong: ['Its topic', ' ', EMPTY],
        button: 'Write it',
        operation: 'wiki.write',
        stored: async () => [
          (await box.query(`select id from jobs where kind = 'wiki'`)).length,
          (await wiki('list')).map(({ title }) => title),
        ],
        expected: [1, ['Checkout']],
      };
    },
  ],
  [
    'views/wiki/actions.tsx',
    "a wiki page's parent",
    async (box) => {
      const { wiki, id } = await wikiWith(box, 'Hot fixes', 'Releases', 'Archive');
      return {
        address: `/wiki/${id}`,
        title: 'The place of the wiki page Hot fixes',
        open: openActions,
        typed: { 'Its parent': 'Releases' },
        other: { 'Its parent': 'Archive' },
        wrong: null,
        button: 'Move it',
        operation: 'wiki.move',
        stored: async () => (await wiki('get', { page: id })).breadcrumbs.map(({ title }) => title),
        expected: ['Releases'],
      };
    },
  ],
  [
    'views/wiki/actions.tsx',
    'a job that reads a wiki page',
    async (box) => {
      const { project, id } = await wikiWith(box, 'Money');
      const job = await project.run([], ['--backlog']);
      return {
        address: `/wiki/${id}`,
        title: 'A job to read the wiki page Money',
        open: openActions,
        typed: { 'A job that should read it': job.title },
        isChoiceOnly: true,
        wrong: null,
        button: 'Attach it',
        operation: 'wiki.attach',
        stored: async () => (await box.api.call('jobs.get', { id: job.id })).pages.map(({ name }) => name),
        expected: ['money'],
      };
    },
  ],
  [
    'views/job/comments.tsx',
    'a comment on a job',
    async (box) => {
      const { id } = await (await Project.create(box)).run([], ['--backlog']);
      const label = 'A comment; @name has that agent reply';
      return {
        address: `/jobs/${id}/comments`,
        title: 'A comment on a job',
        typed: { [label]: 'After lunch.' },
        wrong: [label, ' ', EMPTY],
        button: 'Comment',
        operation: 'jobs.comment',
        stored: async () => (await box.api.call('jobs.get', { id })).comments.map(({ text }) => text),
        expected: ['After lunch.'],
      };
    },
  ],
];
