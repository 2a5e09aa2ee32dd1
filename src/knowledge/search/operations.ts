import { z } from 'zod';
import { defineOperation, inputs, withoutNul } from '../../core/api/operation.ts';
import { requireProject } from '../../core/projects/find.ts';
import type { Project } from '../../core/projects/tables.ts';
import type { SearchContext } from './indexer.ts';
import { MOST_HITS } from './limits.ts';
import { faultsOf, mapOf, outlineOfFile } from './map.ts';
import { hitView, progressView } from './protocol.ts';
import { embedProject, indexOf, scanProject } from './refresh.ts';
import { queryText, search } from './search.ts';

const inProject = z.strictObject({ folder: inputs.folder });
const origin = z.object({ branch: z.string().nullable(), commit: z.string().nullable() });
const warnings = z.array(z.string());
export const filePath = withoutNul(z.string().min(1).max(4096));

const mappedFile = z.object({
  path: z.string(),
  language: z.string().nullable(),
  lines: z.int(),
  rank: z.number().describe('Its PageRank over the imports. The mean is 1'),
  imports: z.array(z.string()),
});

const statusView = origin.extend({
  isIndexed: z.boolean(),
  files: z.int(),
  chunks: z.int(),
  progress: progressView.nullable(),
  faults: z.array(z.object({ path: z.string(), message: z.string() })),
  warnings,
  pid: z.int().nullable().describe("The indexer's, while it runs"),
});

async function statusOf(context: SearchContext, project: Project): Promise<z.infer<typeof statusView>> {
  const { indexer, store } = context;
  const [state, faults] = await Promise.all([indexOf(store.db, project.id), faultsOf(context, project)]);
  const { branch = null, commit = null, files = 0, chunks = 0, warning } = state ?? {};
  const fault = indexer.faults.get(project.id);
  return {
    isIndexed: state !== undefined,
    branch,
    commit,
    files,
    chunks: Math.max(0, chunks),
    faults,
    progress: indexer.progress.get(project.id) ?? null,
    warnings: [fault && `Search is by words only. ${fault}`, warning].filter((one) => typeof one === 'string'),
    pid: indexer.pid ?? null,
  };
}

export const searchOperations = {
  'index.refresh': defineOperation({
    summary: "Bring a project's index up to date, and wait for that. The first time, this downloads the model",
    input: inProject.extend({
      afresh: z.boolean().default(false).describe('Read even what has not changed'),
      env: inputs.env,
    }),
    output: statusView.extend({ changed: z.int() }),
    async handle(context: SearchContext, { folder, afresh, env }) {
      if (env) context.indexer.useModelFrom(env);
      const project = await requireProject(context, folder);
      const changed = await scanProject(context, project, afresh);
      await embedProject(context, project.id, true);
      return { ...(await statusOf(context, project)), changed };
    },
  }),

  'index.status': defineOperation({
    summary: "Tell how a project's index stands",
    input: inProject,
    output: statusView,
    handle: async (context: SearchContext, { folder }) => statusOf(context, await requireProject(context, folder)),
  }),

  'index.search': defineOperation({
    summary: "Search a project's code or a space's documents, by meaning and by words",
    input: inProject.extend({
      query: queryText,
      limit: z.int().min(1).max(MOST_HITS).optional(),
      by: z.enum(['both', 'words', 'meaning']).optional(),
      patienceMs: z.int().min(0).max(600_000).optional().describe('How long to wait for vectors that are missing'),
      env: inputs.env,
    }),
    output: origin.extend({ hits: z.array(hitView), warnings }),
    async handle(context: SearchContext, { folder, query, env, ...options }) {
      if (env) context.indexer.useModelFrom(env);
      return search(context, await requireProject(context, folder), query, options);
    },
  }),

  'index.map': defineOperation({
    summary: "List a project's files with their imports, those that most is built on first",
    input: inProject.extend({ limit: z.int().min(1).max(20_000).default(200) }),
    output: origin.extend({ files: z.array(mappedFile), count: z.int(), warnings }),
    handle: async (context: SearchContext, { folder, limit }) =>
      mapOf(context, await requireProject(context, folder), limit),
  }),

  'index.outline': defineOperation({
    summary: "Give a file's symbols, its imports, and the files that import it",
    input: inProject.extend({ path: filePath }),
    output: origin.extend({
      ...mappedFile.shape,
      symbols: z.array(
        z.object({ name: z.string(), kind: z.string(), startLine: z.int(), endLine: z.int(), depth: z.int() }),
      ),
      importedBy: z.array(z.string()),
    }),
    handle: async (context: SearchContext, { folder, path }) =>
      outlineOfFile(context, await requireProject(context, folder), path),
  }),
};
