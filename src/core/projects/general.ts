import { mkdirSync } from 'node:fs';
import { eq } from 'drizzle-orm';
import type { Context } from '../context.ts';
import { locateFolder, requireProject } from './find.ts';
import { type Project, projects } from './tables.ts';

/** What belongs to no project is filed under this one, whose folder is empty. */
export const GENERAL = 'general';

/** The project around a folder, or the general one where there is none. */
export async function projectOrGeneral(context: Context, folder: string | undefined): Promise<Project> {
  if (folder !== undefined && (await locateFolder(context, folder)).root) return requireProject(context, folder);
  const { store, home } = context;
  mkdirSync(home.general, { recursive: true });
  const [known] = await store.db.select().from(projects).where(eq(projects.id, GENERAL));
  if (known) return known;
  const project = {
    id: GENERAL,
    path: home.general,
    inPlace: true,
    isSpace: false,
    gitFolder: null,
    createdAt: new Date(),
  };
  await store.transact((tx) => tx.db.insert(projects).values(project).onConflictDoNothing());
  return project;
}
