import type { Output } from '../../../../src/clients/shared/client.ts';
import { inTreeOrder } from '../../../../src/lib/markdown/wiki.ts';
import { errorCode, messageOf, Refusal } from '../../../../src/lib/refusal.ts';
import { UNSETTLED, withBothVersions } from '../../../../src/lib/text/two-versions.ts';
import { ENDED_STATES } from '../../../../src/work/jobs/states.ts';
import { pick, pickFrom } from '../../dialogs/picker.ts';
import { confirm, prompt } from '../../dialogs/prompt.ts';
import { KEYS } from '../../keys.ts';
import { available, type Ui } from '../../ui.ts';
import { type Detail, editAndSave, type Item, type Section, startNextEditFrom } from '../library/section.ts';

type Page = Output<'wiki.list'>[number];

/** By page: the revision that a text which is not saved yet started from. */
const bases = new Map<string, number | null>();

async function editPage(ui: Ui, id: string): Promise<void> {
  const page = await ui.call('wiki.get', { page: id });
  if (!bases.has(id)) bases.set(id, page.revision);
  await editAndSave(ui, id, page.text, async (text) => {
    if (UNSETTLED.test(text))
      throw new Refusal('invalid', 'It still has both versions, marked by <<<<<<<. Press e to go on.');
    try {
      await ui.call('wiki.save', { page: id, base: bases.get(id) ?? null, text });
      bases.delete(id);
    } catch (error) {
      if (errorCode(error) !== 'conflict') throw error;
      const now = await ui.call('wiki.get', { page: id });
      bases.set(id, now.revision);
      startNextEditFrom(id, withBothVersions(text, now.text));
      throw new Refusal('conflict', `${messageOf(error)} Press e to settle the two versions.`);
    }
  });
}

async function describe(ui: Ui, id: string): Promise<Detail> {
  const { text, shown, breadcrumbs, backlinks, proposals } = await ui.call('wiki.get', { page: id });
  const names = (pages: Page[], separator: string) => pages.map(({ title }) => title).join(separator);
  return {
    text,
    facts: [
      ['revision', `${shown.number}, ${shown.state}, by ${shown.author} (${shown.by})`],
      ['under', names(breadcrumbs, ' / ')],
      ['linked from', names(backlinks, ', ')],
      ['proposal', proposals.length > 0 ? 'One waits in the inbox.' : ''],
    ],
  };
}

async function pickRevision(ui: Ui, { id, title, revision: base }: Page): Promise<void> {
  async function offer(revision: number): Promise<void> {
    const old = await ui.call('wiki.get', { page: id, revision });
    const restore = (withTitle: boolean) => () =>
      confirm(ui, `Publish revision ${revision} again?`, old.text.slice(0, 600), () =>
        ui.call('wiki.restore', { page: id, revision, base, withTitle }),
      );
    if (old.title === title) return restore(false)();
    pick(ui, `Revision ${revision} had another title`, [
      { label: `Keep the title ${title}`, run: restore(false) },
      { label: `Go back to ${old.title}`, run: restore(true) },
    ]);
  }
  const all = await ui.call('wiki.history', { page: id });
  pickFrom(ui, `Revisions of ${title}`, all, ({ number, state, author, by, note }) => ({
    label: `${number} ${state}, by ${author} (${by})`,
    note: note ?? '',
    run: () => offer(number),
  }));
}

async function pickJob(ui: Ui, { id: page }: Page): Promise<void> {
  const cards = (await ui.call('jobs.board', { folder: ui.folder }))
    .flatMap((lane) => lane.cards)
    .filter(({ state }) => !ENDED_STATES.includes(state));
  pickFrom(ui, 'Attach it to', cards, ({ id, title, state }) => ({
    label: title,
    note: state,
    run: () => ui.call('wiki.attach', { id, page }).then(() => ui.say('Its next run gets the page.')),
  }));
}

function offerMore(ui: Ui, page: Page): void {
  pick(ui, page.title, [
    { label: 'See its revisions', run: () => pickRevision(ui, page) },
    { label: 'Attach it to a job', run: () => pickJob(ui, page) },
  ]);
}

export const wiki: Section = {
  whenEmpty: 'No pages yet. Press + to write one, or @ to have an agent propose one.',
  nameWidth: 32,
  isSearchable: true,
  async load(ui, query) {
    const { folder } = ui;
    const toItem = (page: Page, depth: number, gist: string): Item => ({
      id: page.id,
      name: `${'  '.repeat(depth)}${page.title}`,
      gist,
      more: () => describe(ui, page.id),
      edit: () => editPage(ui, page.id),
      remove: () =>
        confirm(ui, `Remove ${page.title}?`, 'Its revisions stay.', () => ui.call('wiki.remove', { page: page.id })),
      actions: [
        {
          keys: KEYS.more,
          label: 'See its revisions, or attach it to a job',
          hint: 'more',
          run: () => offerMore(ui, page),
        },
      ],
    });
    if (query) return (await ui.call('wiki.search', { folder, query })).map((page) => toItem(page, 0, page.excerpt));
    return inTreeOrder(await ui.call('wiki.list', { folder })).map((page) =>
      toItem(
        page,
        page.depth,
        [`@${page.name}`, page.isGeneral && 'general', page.state === 'unreviewed' && page.state]
          .filter(Boolean)
          .join(' · '),
      ),
    );
  },
  actions(ui) {
    const { folder, host } = ui;
    const add = async (title: string) => editPage(ui, (await ui.call('wiki.create', { folder, title })).id);
    const write = async (topic: string) =>
      ui.go.job((await ui.call('wiki.write', { folder: folder ?? '', topic, env: host.env })).id);
    return available([
      {
        keys: KEYS.add,
        label: 'Write a page',
        hint: 'new',
        run: () => prompt(ui, { title: 'A new page', help: 'Its title.', submit: add }),
      },
      folder && {
        keys: KEYS.askAgent,
        label: 'Have an agent propose a page',
        hint: 'agent writes',
        run: () => prompt(ui, { title: 'What should it document?', submit: write }),
      },
    ]);
  },
};
