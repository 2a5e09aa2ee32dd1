import { join } from 'node:path';
import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { textUpTo } from '../../core/api/bounded.ts';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { locateFolder, requireProject } from '../../core/projects/find.ts';
import { Refusal } from '../../lib/refusal.ts';
import { readText } from '../../lib/text/file.ts';
import {
  type Contents,
  type ItemKind,
  LARGEST_FILE_BYTES,
  NAME,
  type Named,
  pathIn,
  removeFrom,
  requireIn,
  saveTo,
} from './library.ts';

const fileText = textUpTo(LARGEST_FILE_BYTES, `It is over the limit of ${LARGEST_FILE_BYTES} bytes. Shorten it.`);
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
  const scope = z.strictObject({ folder: inputs.folder.optional() });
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
      input: scope.extend({ name: itemName }),
      output: z.object({ path: z.string().nullable(), text: z.string() }),
      async handle(context, { folder, name }) {
        const path = pathIn(await contentsOf(context, folder), name);
        return path
          ? { path, text: await readText(path, LARGEST_FILE_BYTES) }
          : { path: null, text: `---\nname: ${name}\n${template}` };
      },
    }),

    save: defineOperation({
      summary: `Write the file of one ${noun}. A new one goes in the home, unless it is for the project`,
      input: scope.extend({
        name: itemName,
        text: fileText,
        isNew: z.boolean().default(false),
        was: fileText.optional().describe('The text that this replaces. If the file has another, nothing is saved'),
        inProject: z.boolean().default(false),
      }),
      output: view,
      async handle(context, { folder, name, text, isNew, was, inProject }) {
        const existing = pathIn(await contentsOf(context, folder), name);
        if (existing && isNew)
          throw new Refusal('conflict', `${existing} has that name. To change it: muxcrew ${noun} edit ${name}`);
        if (existing && was !== undefined && was !== (await readText(existing, LARGEST_FILE_BYTES)))
          throw new Refusal(
            'conflict',
            `${existing} has changed since you opened it, so nothing was saved. Copy your text, then load it again.`,
          );
        if (text.endsWith(template)) throw new Refusal('invalid', 'That is still the template, so nothing was saved.');
        const top = inProject
          ? join((await requireProject(context, folder ?? '/')).path, '.muxcrew')
          : context.home.root;
        const item = await saveTo(kind, existing ?? join(top, `${noun}s`, kind.fileOf(name)), text);
        await announceChange(context);
        return item;
      },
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
