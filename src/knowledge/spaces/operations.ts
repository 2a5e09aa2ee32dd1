import { mkdirSync, mkdtempSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { and, eq, isNotNull, or } from 'drizzle-orm';
import { z } from 'zod';
import { base64UpTo } from '../../core/api/bounded.ts';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import type { Context } from '../../core/context.ts';
import { locateFolder, realFolder, registerProject } from '../../core/projects/find.ts';
import type { Project } from '../../core/projects/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import { findCheckoutRoot } from '../../system/git/repository.ts';
import { isInside } from '../../system/home/inside.ts';
import { LARGEST_UPLOAD_BYTES } from '../documents/formats.ts';
import type { SearchContext } from '../search/indexer.ts';
import { filePath } from '../search/operations.ts';
import { embedProject, freshIndex, scanProject } from '../search/refresh.ts';
import { indexedFiles } from '../search/tables.ts';
import { addFiles, listNewFiles, type NewFile, removeDocument } from './files.ts';
import { documentView, readFromSpace } from './read.ts';

const inSpace = z.strictObject({ folder: inputs.folder });
const plainName = z
  .string()
  .max(200, { error: 'That name is too long. The limit is 200 bytes.', abort: true })
  .regex(/^[^/\0.][^/\0]*$/, 'Give a name with no slash, and no dot at its start.')
  .refine((name) => Buffer.byteLength(name) <= 200, 'That name is too long. The limit is 200 bytes.');
const replace = z.boolean().default(false).describe('Overwrite a file of the same name');
const addedView = z.object({
  added: z.array(z.string()),
  refused: z.array(
    z.object({
      path: z.string(),
      message: z.string(),
      isTaken: z.boolean().describe('With `replace` it would be added'),
    }),
  ),
});

async function requireSpace(context: Context, folder: string): Promise<Project> {
  const { project } = await locateFolder(context, folder);
  if (project?.isSpace) return project;
  throw new Refusal('conflict', `${folder} is not in a document space. To make one: muxcrew space new FOLDER`);
}

async function addAndIndex(context: SearchContext, space: Project, files: NewFile[], mayReplace: boolean) {
  const result = await addFiles(context, space, files, mayReplace);
  await scanProject(context, space);
  void embedProject(context, space.id, !context.indexer.faults.has(space.id));
  return result;
}

export const spaceOperations = {
  'spaces.create': defineOperation({
    summary: "Make a folder a document space. With only a name, the folder is in muxcrew's home",
    input: z
      .strictObject({ folder: inputs.folder.optional(), name: plainName.optional() })
      .refine(({ folder, name }) => (folder === undefined) !== (name === undefined), 'Give either a folder or a name.'),
    output: z.object({ id: z.string(), path: z.string() }),
    async handle(context, input) {
      const { home } = context;
      const folder = input.folder ?? join(home.spaces, input.name ?? '');
      if (isInside(home.root, folder) || (isInside(folder, home.root) && !isInside(folder, home.spaces)))
        throw new Refusal('conflict', `${folder} overlaps muxcrew's home. Choose another folder.`);
      mkdirSync(folder, { recursive: true });
      const path = realFolder(folder);
      if (findCheckoutRoot(path) === path)
        throw new Refusal(
          'conflict',
          `${path} is a git repository, whose jobs would lose their worktrees. Choose a folder inside it, or another.`,
        );
      const { id } = await registerProject(context, path, true, true);
      return { id, path };
    },
  }),

  'spaces.add': defineOperation({
    summary: 'Copy files or folders into a space',
    input: inSpace.extend({ paths: z.array(inputs.folder).min(1).max(10_000), replace, env: inputs.env }),
    output: addedView,
    async handle(context: SearchContext, input) {
      if (input.env) context.indexer.useModelFrom(input.env);
      const space = await requireSpace(context, input.folder);
      return addAndIndex(context, space, await listNewFiles(input.paths), input.replace);
    },
  }),

  'spaces.upload': defineOperation({
    summary: 'Put one file into a space',
    input: inSpace.extend({ name: plainName, base64: base64UpTo(LARGEST_UPLOAD_BYTES), replace }),
    output: addedView,
    async handle(context: SearchContext, { folder, name, base64, ...input }) {
      const space = await requireSpace(context, folder);
      const scratch = mkdtempSync(join(context.home.root, 'upload-'));
      try {
        await writeFile(join(scratch, 'file'), base64, 'base64');
        return await addAndIndex(context, space, [{ path: join(scratch, 'file'), name }], input.replace);
      } finally {
        await rm(scratch, { recursive: true });
      }
    },
  }),

  'spaces.documents': defineOperation({
    summary: "List a space's documents, with the reason for each that cannot be read",
    input: inSpace,
    output: z.array(z.object({ path: z.string(), lines: z.int(), fault: z.string().nullable() })),
    async handle(context: SearchContext, { folder }) {
      const space = await requireSpace(context, folder);
      await freshIndex(context, space);
      const { projectId, path, lines, fault, language } = indexedFiles;
      return context.store.db
        .select({ path, lines, fault })
        .from(indexedFiles)
        .where(and(eq(projectId, space.id), or(isNotNull(language), isNotNull(fault))))
        .orderBy(path);
    },
  }),

  'spaces.read': defineOperation({
    summary: "Give a document's text, by page, slide or sheet",
    input: inSpace.extend({ path: filePath }),
    output: documentView,
    handle: async (context: SearchContext, { folder, path }) =>
      readFromSpace(context, await requireSpace(context, folder), path),
  }),

  'spaces.remove': defineOperation({
    summary: "Delete a file from a space's folder",
    input: inSpace.extend({ path: filePath }),
    output: z.object({ path: z.string() }),
    async handle(context: SearchContext, { folder, path }) {
      const space = await requireSpace(context, folder);
      await removeDocument(space, path);
      await scanProject(context, space);
      return { path };
    },
  }),
};
