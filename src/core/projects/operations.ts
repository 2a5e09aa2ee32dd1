import { and, eq, isNull, ne, sql } from 'drizzle-orm';
import { z } from 'zod';
import { atInput, Refusal } from '../../lib/refusal.ts';
import { startsWith, theOnly } from '../../system/db/by-prefix.ts';
import { findCheckoutRoot } from '../../system/git/repository.ts';
import { isInside } from '../../system/home/inside.ts';
import { resolveLinks } from '../../system/home/paths.ts';
import { defineOperation, inputs } from '../api/operation.ts';
import { addRepository, planFirstCommit } from './add.ts';
import { listFiles } from './files.ts';
import { locateFolder, realFolder, registerProject, requireProject } from './find.ts';
import { GENERAL } from './general.ts';
import { describeRule } from './grants.ts';
import { moveProject } from './move.ts';
import { grants, type Project, projects, trust } from './tables.ts';

const projectView = z.object({ id: z.string(), path: z.string(), inPlace: z.boolean(), isSpace: z.boolean() });
const grantView = z.object({
  id: z.string(),
  allows: z.string(),
  host: z.string().nullable().describe('Set if it holds only there'),
});

const viewProject = ({ id, path, inPlace, isSpace }: Project) => ({ id, path, inPlace, isSpace });
const viewGrant = ({ id, rule, host }: typeof grants.$inferSelect) => ({ id, allows: describeRule(rule), host });

export const projectOperations = {
  'projects.list': defineOperation({
    summary: 'List the projects',
    input: z.strictObject({}),
    output: z.array(projectView),
    // Those in the home, such as apps, come last: the first is what the page opens on.
    handle: async ({ store, home }) =>
      (
        await store.db
          .select()
          .from(projects)
          .where(ne(projects.id, GENERAL))
          .orderBy(sql`starts_with(${projects.path}, ${`${home.root}/`})`, projects.isSpace, projects.path)
      ).map(viewProject),
  }),

  'projects.files': defineOperation({
    summary: "List the files in a project's folder, or in one of its worktrees",
    input: z.strictObject({ folder: inputs.folder }),
    output: z.array(z.string()),
    async handle(context, { folder }) {
      await requireProject(context, folder);
      return (await listFiles({ path: folder, env: context.environments.plain })).paths;
    },
  }),

  'projects.locate': defineOperation({
    summary: 'Find the project or repository that holds a folder; null if there is none',
    input: z.strictObject({ folder: inputs.folder }),
    output: z.string().nullable(),
    handle: async (context, { folder }) => (await locateFolder(context, folder)).root ?? null,
  }),

  'projects.preview': defineOperation({
    summary: 'Show the first commit that adding a folder would make; null if it needs none',
    input: z.strictObject({ folder: inputs.folder, env: inputs.env }),
    output: z.object({ files: z.array(z.string()), sensitive: z.array(z.string()), digest: z.string() }).nullable(),
    handle: async (context, { folder, env }) =>
      planFirstCommit(context, { path: realFolder(folder), env: await context.environments.ofCaller(env) }),
  }),

  'projects.add': defineOperation({
    summary: 'Add a folder as a project',
    input: z.strictObject({
      folder: inputs.folder,
      inPlace: z.boolean().default(false),
      digest: z.string().max(100).optional().describe('From projects.preview, if a first commit is needed'),
      env: inputs.env,
    }),
    output: projectView,
    async handle(context, { folder, inPlace, digest, env }) {
      const path = realFolder(folder);
      if (!inPlace)
        return viewProject(
          await addRepository(context, { path, env: await context.environments.ofCaller(env) }, digest),
        );
      if (isInside(context.home.root, path) || isInside(path, context.home.root)) {
        throw new Refusal(
          'conflict',
          `${path} overlaps muxcrew's home, which no agent may change. Add another folder.`,
        );
      }
      return viewProject(await registerProject(context, path, true));
    },
  }),

  'projects.move': defineOperation({
    summary: 'Point a project at the folder that it has been moved to',
    input: z.strictObject({ from: inputs.folder, to: inputs.folder }),
    output: projectView,
    async handle(context, { from, to }) {
      const known = await context.store.db.select().from(projects);
      const project = known.find(({ path }) => path === resolveLinks(from));
      if (!project) throw new Refusal('missing', `No project was in ${from}. See: muxcrew project ls`);
      return atInput('to', async () => {
        const root = project.inPlace ? realFolder(to) : findCheckoutRoot(realFolder(to));
        if (!root) throw new Refusal('conflict', `${to} is not in a git repository. Name the project's new folder.`);
        return viewProject(await moveProject(context, project, root));
      });
    },
  }),

  'projects.grants': defineOperation({
    summary: 'List what is always allowed in a project',
    input: z.strictObject({ folder: inputs.folder }),
    output: z.array(grantView),
    async handle(context, { folder }) {
      const { id } = await requireProject(context, folder);
      const rows = await context.store.db
        .select()
        .from(grants)
        .where(and(eq(grants.projectId, id), isNull(grants.jobId)))
        .orderBy(grants.createdAt);
      return rows.map(viewGrant);
    },
  }),

  'projects.revoke': defineOperation({
    summary: 'Take back an "always allow", for runs that start from now on',
    input: z.strictObject({ id: inputs.id }),
    output: grantView,
    handle: ({ store }, { id }) =>
      store.transact(async (tx) => {
        const removed = await tx.db
          .delete(grants)
          .where(and(startsWith(grants.id, id), isNull(grants.jobId)))
          .returning();
        return viewGrant(theOnly(removed, 'rule', id, 'muxcrew project allowed'));
      }),
  }),

  'projects.distrust': defineOperation({
    summary: "Forget the answers about a repository's settings, so that the next job asks again",
    input: z.strictObject({ folder: inputs.folder }),
    output: projectView,
    async handle(context, { folder }) {
      const project = await requireProject(context, folder);
      await context.store.transact((tx) => tx.db.delete(trust).where(eq(trust.projectId, project.id)));
      return viewProject(project);
    },
  }),
};
