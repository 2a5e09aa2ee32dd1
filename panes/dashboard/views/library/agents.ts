import { describeAgent, describeInstall } from '../../../../src/clients/shared/phrases.ts';
import { pick } from '../../dialogs/picker.ts';
import { confirm, prompt, showText } from '../../dialogs/prompt.ts';
import { KEYS } from '../../keys.ts';
import type { Action, Ui } from '../../ui.ts';
import { editLatest } from './edit-latest.ts';
import type { Item, Section, SectionGroup } from './section.ts';

async function editFile(ui: Ui, kind: 'agents' | 'skills', name: string, isNew = false): Promise<void> {
  const which = { folder: ui.folder, name, isNew };
  await editLatest(ui, `${kind} ${ui.folder} ${name}`, {
    read: async () => (await ui.call(`${kind}.source`, which)).text,
    save: (text, was) => ui.call(`${kind}.save`, { ...which, text, was }),
  });
}

function fileActions(ui: Ui, kind: 'agents' | 'skills', name: string, path: string | null): Partial<Item> {
  const edit = () => editFile(ui, kind, name);
  if (!path) return { edit };
  const remove = () => ui.call(`${kind}.remove`, { folder: ui.folder, name });
  return {
    edit,
    remove: () => confirm(ui, `Remove the ${kind.slice(0, -1)} ${name}?`, `This deletes ${path}`, remove),
  };
}

function addFile(ui: Ui, kind: 'agents' | 'skills'): Action {
  const title = `A new ${kind.slice(0, -1)}`;
  const help = 'Its name. It is kept in your home, for all your projects.';
  return {
    keys: KEYS.add,
    label: title,
    hint: 'new',
    run: () => prompt(ui, { title, help, submit: (name) => editFile(ui, kind, name.trim(), true) }),
  };
}

function brokenFiles(
  ui: Ui,
  kind: 'agents' | 'skills',
  faults: { name: string; path: string; message: string }[],
): Item[] {
  return faults.map(({ name, path, message }) => ({
    id: path,
    name,
    gist: message,
    facts: [['file', path]],
    text: message,
    isBroken: true,
    ...fileActions(ui, kind, name, path),
  }));
}

function editNote(ui: Ui, folder: string, id?: string): Promise<void> {
  return editLatest(ui, `note ${folder} ${id}`, {
    read: async () => (await ui.call('brain.list', { folder })).find((note) => note.id === id)?.text ?? '',
    save: (text, was) => ui.call('brain.save', { folder, id, text, was }),
  });
}

const sections: Record<string, Section> = {
  agents: {
    whenEmpty: 'No agents yet. Press + to write one: a persona, an engine and a list of tools.',
    async load(ui) {
      const { items, faults } = await ui.call('agents.list', { folder: ui.folder });
      const toItem = (agent: (typeof items)[number]): Item => ({
        id: agent.name,
        name: agent.name,
        gist: agent.description,
        facts: [
          ['role', agent.role],
          ['runs on', describeAgent(agent).runsOn],
          ['tools', describeAgent(agent).tools],
          ['file', agent.path ?? 'only in the config'],
        ],
        text: agent.persona,
        ...fileActions(ui, 'agents', agent.name, agent.path),
      });
      return [...items.map(toItem), ...brokenFiles(ui, 'agents', faults)];
    },
    actions: (ui) => [addFile(ui, 'agents')],
  },

  skills: {
    whenEmpty: 'No skills yet. Press + to write how one kind of job is done, or to install some.',
    async load(ui) {
      const { items, faults } = await ui.call('skills.list', { folder: ui.folder });
      const toItem = ({ name, description, path, body }: (typeof items)[number]): Item => ({
        id: name,
        name,
        gist: description,
        facts: [['file', path]],
        text: body,
        ...fileActions(ui, 'skills', name, path),
      });
      return [...items.map(toItem), ...brokenFiles(ui, 'skills', faults)];
    },
    actions(ui) {
      const { folder } = ui;
      if (!folder) return [addFile(ui, 'skills')];
      const submit = async (source: string) => {
        ui.say('Installing…');
        const installed = await ui.call('skills.install', { folder, source: source.trim(), env: ui.host.env });
        showText(ui, 'Installed', describeInstall(installed));
      };
      const help = 'As owner/repo. Its skills are added to this project, and committed.';
      const add = addFile(ui, 'skills');
      const ways = [
        { label: 'Write a new one', run: () => add.run() },
        { label: 'Install from GitHub', run: () => prompt(ui, { title: 'Install from GitHub', help, submit }) },
      ];
      return [{ ...add, label: 'Write or install a skill', run: () => pick(ui, 'Add a skill', ways) }];
    },
  },

  brain: {
    whenEmpty: 'No notes yet. Press + to add one, which every run in this project receives.',
    needsProject: true,
    async load(ui) {
      const { folder = '' } = ui;
      return (await ui.call('brain.list', { folder })).map(({ id, text }, index) => ({
        id,
        name: `Note ${index + 1}`,
        gist: text,
        text,
        edit: () => editNote(ui, folder, id),
        remove: () =>
          confirm(ui, 'Remove this note?', text.slice(0, 500), () => ui.call('brain.remove', { folder, id })),
      }));
    },
    actions: (ui) =>
      [ui.folder ?? []]
        .flat()
        .map((folder) => ({ keys: KEYS.add, label: 'Add a note', hint: 'new', run: () => editNote(ui, folder) })),
  },

  memories: {
    whenEmpty:
      'No memories yet. An agent keeps a short one of each job that it finishes and each answer that it gives.',
    async load(ui) {
      const { folder } = ui;
      const lists = (await ui.call('agents.list', { folder })).items.map(async ({ name }) =>
        (await ui.call('agents.memories', { folder, name })).map(
          ({ id, text }): Item => ({
            id,
            name,
            gist: text,
            text,
            remove: () =>
              confirm(ui, `Have ${name} forget this?`, text, () =>
                ui.call('agents.forget', { folder, name, ids: [id] }),
              ),
          }),
        ),
      );
      return (await Promise.all(lists)).flat();
    },
  },
};

/** What agents are and know: their files, the skills, the brain and their memories. */
export const AGENTS: SectionGroup = {
  sections,
  isChangedBy: (event) =>
    /^(library|config)\./.test(event.type) || (event.type === 'job.state' && event.state === 'done'),
};
