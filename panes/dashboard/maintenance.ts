import { basename, dirname, join } from 'node:path';
import { describeCleanup, describeImport } from '../../src/clients/shared/job-extras.ts';
import { listIn } from '../../src/lib/text/clip.ts';
import { confirm, prompt } from './dialogs/prompt.ts';
import type { Action, Ui } from './ui.ts';

/** What is seldom done, and so only in the palette. */
export function maintenanceActions(ui: Ui): Action[] {
  const { env, project } = ui.host;
  const folder = ui.folder ?? project;

  async function collect(withKept: boolean): Promise<void> {
    const report = describeCleanup(await ui.call('disk.collect', { isDry: true, withKept }), true);
    confirm(
      ui,
      withKept ? 'Delete their ignored files too? There is no other copy.' : 'Free what ended jobs hold?',
      report,
      async () => ui.say(describeCleanup(await ui.call('disk.collect', { withKept }))),
    );
  }
  const beside = folder ? dirname(folder) : process.cwd();
  const clone = {
    title: 'Clone from GitHub',
    help: `OWNER/NAME. It goes into ${beside}.`,
    async submit(typed: string) {
      const repository = typed.trim();
      const into = join(beside, basename(repository, '.git'));
      const { path } = await ui.call('github.clone', { repository, into, env });
      ui.say(`Added ${path}.`);
    },
  };
  const importInto = (folder: string) => ({
    title: 'Import issues into the backlog',
    help: 'Their numbers, or nothing for all that are open.',
    async submit(typed: string) {
      const numbers = listIn(typed.replaceAll('#', '')).map(Number);
      ui.say(describeImport(await ui.call('github.import', { folder, numbers, env })));
    },
  });
  const move = (to: string) => ({
    title: 'This project has moved here',
    help: 'The whole path of the folder that it was in.',
    submit: async (from: string) =>
      ui.say(`Its jobs go on in ${(await ui.call('projects.move', { from: from.trim(), to })).path}.`),
  });
  return [
    { keys: [], label: 'Free disk space', run: () => collect(false) },
    { keys: [], label: 'Delete the files that were kept of ended jobs', run: () => collect(true) },
    { keys: [], label: 'Clone a project from GitHub', run: () => prompt(ui, clone) },
    ...(folder
      ? [
          { keys: [], label: "Import the project's GitHub issues", run: () => prompt(ui, importInto(folder)) },
          { keys: [], label: 'Point a moved project at this folder', run: () => prompt(ui, move(folder)) },
        ]
      : []),
  ];
}
