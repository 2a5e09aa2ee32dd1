import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { isInPassage, linesOfDocument, type Passage, textOfLines } from '../../../../src/clients/shared/documents.ts';
import { isPackedDocument } from '../../../../src/knowledge/documents/formats.ts';
import { MOST_HITS } from '../../../../src/knowledge/search/limits.ts';
import { citationOf, describeOrigin } from '../../../../src/lib/markdown/citations.ts';
import { plural } from '../../../../src/lib/text/quantities.ts';
import { excerptOf } from '../../../../src/lib/text/words.ts';
import { confirm, prompt, showText } from '../../dialogs/prompt.ts';
import { KEYS } from '../../keys.ts';
import type { Ui } from '../../ui.ts';
import { type Detail, fenced, type Item, type Section, type SectionGroup } from '../library/section.ts';
import { wiki } from './wiki.ts';

const MOST_FILES = 500;

async function outline(ui: Ui, folder: string, path: string): Promise<Detail> {
  const { symbols, imports, importedBy, ...origin } = await ui.call('index.outline', { folder, path });
  const lines = symbols.map(
    ({ startLine, depth, name, kind }) => `${String(startLine).padStart(5)}  ${'  '.repeat(depth)}${name}  ${kind}`,
  );
  return {
    facts: [
      ['from', describeOrigin(origin)],
      ['imports', imports.join(', ')],
      ['imported by', importedBy.join(', ')],
    ],
    text: lines.length > 0 ? fenced(lines.join('\n')) : '',
  };
}

async function refresh(ui: Ui, folder: string): Promise<void> {
  ui.say('Indexing…');
  const { files, faults, warnings } = await ui.call('index.refresh', { folder, env: ui.host.env });
  const notes = [...faults.map(({ message }) => message), ...warnings];
  if (notes.length > 0) showText(ui, `${plural(files, 'file')} indexed`, notes.join('\n'));
  else ui.say(`${plural(files, 'file')} indexed.`);
}

async function addDocuments(ui: Ui, folder: string, typed: string, replace = false): Promise<void> {
  const path = resolve(
    typed
      .trim()
      .replace(/^(['"])(.*)\1$/, '$2')
      .replace(/^~(?=\/)/, homedir()),
  );
  const { added, refused } = await ui.call('spaces.add', { folder, paths: [path], replace, env: ui.host.env });
  const taken = refused.flatMap((file) => (file.isTaken ? file.path : []));
  const lines = [
    ...added,
    ...refused.map(({ message, isTaken, path }) => (isTaken ? `The space's own ${path} was kept.` : message)),
  ];
  showText(ui, `${plural(added.length, 'file')} added`, lines.join('\n'));
  if (taken.length > 0)
    confirm(ui, 'Replace the files of the same name?', taken.join('\n'), () => addDocuments(ui, folder, typed, true));
}

/** Text opens in the editor. A PDF or an office file is read here, from the passage on. */
function waysToOpen(
  ui: Ui,
  folder: string,
  path: string,
  passage?: Passage & { line: number },
): Pick<Item, 'edit' | 'actions'> {
  if (!passage?.place && !isPackedDocument(path))
    return { edit: () => ui.lendTerminal(() => ui.host.editFile(join(folder, path), passage?.line)) };
  async function read(): Promise<void> {
    const lines = linesOfDocument(await ui.call('spaces.read', { folder, path }));
    const from = Math.max(0, passage ? lines.findIndex((line) => isInPassage(line, passage)) : 0);
    showText(ui, path, textOfLines(lines.slice(from)), textOfLines(lines.slice(0, from)));
  }
  return { actions: [{ keys: KEYS.enter, label: 'Read its text', hint: 'read', run: read }] };
}

async function listFiles(ui: Ui, folder: string): Promise<Item[]> {
  const { files, count } = await ui.call('index.map', { folder, limit: MOST_FILES });
  const items = files.map(
    ({ path, rank, lines }): Item => ({
      id: path,
      name: path,
      gist: `rank ${rank.toFixed(1)} · ${plural(lines, 'line')}`,
      more: () => outline(ui, folder, path),
      ...waysToOpen(ui, folder, path),
    }),
  );
  const rest = {
    id: '',
    name: `and ${count - files.length} more`,
    gist: `Press ${KEYS.search} to find one by its name.`,
  };
  return count > files.length ? [...items, rest] : items;
}

async function findHits(ui: Ui, folder: string, query: string): Promise<Item[]> {
  const { hits, warnings, ...origin } = await ui.call('index.search', {
    folder,
    query,
    limit: MOST_HITS,
    patienceMs: 700,
    env: ui.host.env,
  });
  const items = hits.map(
    (hit, index): Item => ({
      id: `${index} ${citationOf(hit)}`,
      name: citationOf(hit),
      gist: hit.symbol ?? excerptOf(hit.text, query, 1).join(),
      facts: [
        ['from', describeOrigin(origin)],
        ['note', warnings.join('\n')],
      ],
      text: fenced(hit.text),
      ...waysToOpen(ui, folder, hit.path, hit),
    }),
  );
  const rest = { id: '', name: `These are the best ${MOST_HITS}.`, gist: 'Add a word to find others.' };
  return hits.length === MOST_HITS ? [...items, rest] : items;
}

/** A project's code, or a space's documents. */
const files: Section = {
  whenEmpty: 'No file is indexed yet. Press r to index them.',
  needsProject: true,
  nameWidth: 44,
  isSearchable: true,
  async load(ui, query) {
    const { folder = '' } = ui;
    return query ? findHits(ui, folder, query) : listFiles(ui, folder);
  },
  actions: (ui) =>
    [ui.folder ?? []].flat().flatMap((folder) => [
      { keys: KEYS.again, label: 'Refresh the index', hint: 'index', run: () => refresh(ui, folder) },
      {
        keys: KEYS.add,
        label: 'Add documents to this space',
        run: () =>
          prompt(ui, {
            title: 'Add to the space',
            help: 'The path of a file or a folder.',
            submit: (typed) => addDocuments(ui, folder, typed),
          }),
      },
    ]),
};

export const KNOWLEDGE: SectionGroup = {
  sections: { wiki, files },
  isChangedBy: ({ type }) => /^(wiki|index)\.changed$/.test(type),
};
