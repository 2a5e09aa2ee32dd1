import { eq } from 'drizzle-orm';
import { Refusal } from '../lib/refusal.ts';
import type { Db, Tx } from '../system/db/store.ts';
import { idOf } from './manifest.ts';
import { type App, apps } from './tables.ts';

export async function findApp(db: Db, name: string): Promise<App | undefined> {
  const id = idOf(name);
  const [app] = await db.select().from(apps).where(eq(apps.id, id));
  return app;
}

export async function requireApp(db: Db, name: string): Promise<App> {
  const app = await findApp(db, name);
  if (app) return app;
  throw new Refusal('missing', `There is no app ${JSON.stringify(name)}. See: muxcrew app ls`);
}

export function requireOn(app: App): App {
  if (app.isOn) return app;
  throw new Refusal('conflict', `${app.id} is switched off, and keeps its rows. Run: muxcrew app on ${app.id}`);
}

export async function updateApp(tx: Tx, { id }: Pick<App, 'id'>, change: Partial<App>): Promise<void> {
  await tx.db.update(apps).set(change).where(eq(apps.id, id));
  tx.emit({ jobId: null }, { type: 'app.changed', appId: id });
}
