import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { textUpTo } from '../../core/api/bounded.ts';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { locateFolder, requireProject } from '../../core/projects/find.ts';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { Refusal } from '../../lib/refusal.ts';
import { readText } from '../../lib/text/file.ts';
import {
  type Contents,
  fileToEdit,
  type ItemKind,
  LARGEST_FILE_BYTES,
  NAME,
  type Named,
  pathIn,
  removeFrom,
  requireIn,
} from './library.ts';
import { requireFreeName, saveTo } from './save.ts';

const fileText = textUpTo(LARGEST_FILE_BYTES, `It is over the limit of ${LARGEST_FILE_BYTES} bytes. Shorten it.`);
const isNew = z.boolean().default(false).describe('Refuses a name that is taken');
export const itemName = z.string().regex(NAME, 'A name is made of up to 64 letters, digits, dashes and dots.');

/** The project around a folder, whether or not it has been added. */
export async function rootOf(context: AgentContext, folder: string | undefined): Promise<string | undefined> {
  return folder === undefined ? undefined : (await locateFolder(context, folder)).root;
}

export function announceChange({ store }: AgentContext): Promise<void> {
  return store.transact(async (tx) => tx.emit({ jobId: null }, { type: 'library.changed' }));
}

/** What agents and skills have in common: they are listed, read, saved and removed alike. */
export function libraryOperations<View extends z.ZodType<Named>>(
  kind: ItemKind<z.input<View> & Named>,
  read: (context: AgentContext, root: string | undefined) => Promise<Contents<ReturnType<typeof kind.read>>>,
  view: View,
  template: string,
) {
  const { noun } = kind;
  const inTurn = createKeyedLock();
  const scope = z.strictObject({ folder: inputs.folder.optional() });
  const templateFor = (name: string) => `---\nname: ${name}\n${template}`;
  const contentsOf = async (context: AgentContext, folder: string | undefined) =>
    read(context, await rootOf(context, folder));
  return {
    list: defineOperation({
      summary: `List the ${noun}s, and the files that could not be read`,
      input: scope,
      output: z.object({
        items: z.array(view),
        faults: z.array(z.object({ name: z.string(), path: z.string(), message: z.string() })),
      }),
      handle: (context, { folder }) => contentsOf(context, folder),
    }),

    get: defineOperation({
      summary: `Read one ${noun}`,
      input: scope.extend({ name: itemName }),
      output: view,
      handle: async (context, { folder, name }) => requireIn(await contentsOf(context, folder), noun, name),
    }),

    source: defineOperation({
      summary: `Read the file of one ${noun}, or a template if it has none`,
      input: scope.extend({ name: itemName, isNew }),
      output: z.object({ path: z.string().nullable(), text: z.string() }),
      async handle(context, { folder, name, isNew }) {
        const path = fileToEdit(await contentsOf(context, folder), name);
        if (isNew) requireFreeName(noun, name, path);
        return path
          ? { path, text: await readText(path, LARGEST_FILE_BYTES) }
          : { path: null, text: templateFor(name) };
      },
    }),

    save: defineOperation({
      summary: `Write the file of one ${noun}. A new one goes in the home, unless it is for the project`,
      input: scope.extend({
        name: itemName,
        text: fileText,
        isNew,
        was: fileText.optional().describe('The text that this replaces. If the file has another, nothing is saved'),
        inProject: z.boolean().default(false),
      }),
      output: view,
      handle: (context, { folder, name, text, isNew, was, inProject }) =>
        inTurn(noun, async () => {
          const contents = await contentsOf(context, folder);
          const existing = fileToEdit(contents, name);
          if (isNew) requireFreeName(noun, name, existing);
          const now = existing ? await readText(existing, LARGEST_FILE_BYTES) : templateFor(name);
          if (was !== undefined && was !== now)
            throw new Refusal(
              'conflict',
              existing
                ? `${existing} has changed since you opened it, so nothing was saved.`
                : `The ${noun} ${name} has been removed or renamed since you opened it, so nothing was saved.`,
            );
          const untouched = 'That is still the template, so nothing was saved.';
          if (text.endsWith(template)) throw new Refusal('invalid', untouched, { text: untouched });
          const top = inProject
            ? join((await requireProject(context, folder ?? '/')).path, '.muxcrew')
            : context.home.root;
          const path = existing ?? join(top, `${noun}s`, kind.fileOf(name));
          // A file that another of its name hides is not among the contents.
          if (!existing && existsSync(path)) requireFreeName(noun, name, path);
          const item = await saveTo(kind, path, text, contents);
          await announceChange(context);
          return item;
        }),
    }),

    remove: defineOperation({
      summary: `Delete the file of one ${noun}, from the home or the project's .muxcrew folder`,
      input: scope.extend({ name: itemName }),
      output: z.object({ name: z.string(), path: z.string() }),
      async handle(context, { folder, name }) {
        const root = await rootOf(context, folder);
        const contents = await read(context, root);
        const path = pathIn(contents, name) ?? requireIn(contents, noun, name).path;
        if (!path) throw new Refusal('conflict', `${name} has no file. Take [agents.${name}] out of the config.`);
        const tops = root ? [join(root, '.muxcrew'), context.home.root] : [context.home.root];
        const ownFolders = tops.map((top) => join(top, `${noun}s`));
        removeFrom(ownFolders, path);
        await announceChange(context);
        return { name, path };
      },
    }),
  };
}
