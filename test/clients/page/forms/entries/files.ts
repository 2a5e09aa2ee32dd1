import { basename } from 'node:path';
import { Project } from '../../../../support/project.ts';

export const FORMS = [
  [
    'views/files/editor.tsx',
    'a file',
    async (box) => {
      const project = await Project.create(box, { 'a.txt': 'one' });
      await project.json(['project', 'add']);
      return {
        address: `/files?project=${project.path}&path=a.txt`,
        title: 'The file a.txt',
        typed: { 'a.txt': 'Written here.' },
        other: { 'a.txt': 'Written there.' },
        wrong: null,
        button: 'Save',
        operation: 'files.write',
        stored: async () => project.read('a.txt'),
        expected: 'Written here.',
      };
    },
  ],
  [
    'views/documents.tsx',
    'a new space',
    async (box) => ({
      address: '/documents',
      title: 'A new space',
      typed: { 'The name of a new space': 'Contracts' },
      wrong: ['The name of a new space', 'a/b', /^Give a name with no slash/],
      button: 'Add the space',
      operation: 'spaces.create',
      stored: async () =>
        (await box.api.call('projects.list', {})).flatMap(({ path, isSpace }) => (isSpace ? basename(path) : [])),
      expected: ['Contracts'],
    }),
  ],
];
