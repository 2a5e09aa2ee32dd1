import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Context } from '../core/context.ts';
import { decisionView, viewDecision } from '../core/decisions/view.ts';
import { locateFolder } from '../core/projects/find.ts';
import { messageOf } from '../lib/refusal.ts';
import { ENDED_STATES } from '../work/jobs/states.ts';
import { namesIn } from '../work/workspaces/folder-names.ts';
import { requireApp } from './find.ts';
import { idOf, MANIFEST, type Manifest, SCOPES } from './manifest.ts';
import { readManifest } from './read-manifest.ts';
import { pendingFor } from './schema-decision.ts';
import { serverOf } from './serve.ts';

export const appView = z.object({
  id: z.string(),
  name: z.string(),
  isOn: z.boolean(),
  manifest: z.looseObject({}) as unknown as z.ZodType<Manifest, Manifest>,
  grants: z.array(z.enum(SCOPES)),
  source: z.string().nullable(),
  repository: z.string(),
  fault: z.string().nullable(),
  decision: decisionView.nullable().describe('The change that waits, if one does'),
  server: z.object({ jobId: z.string(), url: z.string().nullable(), reason: z.string().nullable() }).nullable(),
});

export const offerView = z.object({
  id: z.string(),
  folder: z.string(),
  description: z.string(),
  fault: z.string().nullable(),
});

export async function viewApp({ store: { db }, home }: Context, name: string): Promise<z.infer<typeof appView>> {
  const app = await requireApp(db, name);
  const { id, isOn, manifest, grants, source, fault } = app;
  const [decision, server] = await Promise.all([pendingFor(db, id), serverOf(db, app)]);
  return {
    id,
    name: manifest.name,
    isOn,
    manifest,
    grants,
    source,
    fault,
    repository: join(home.apps, id),
    decision: decision ? viewDecision(decision) : null,
    server: server
      ? {
          jobId: server.id,
          url: ENDED_STATES.includes(server.state) ? null : `http://127.0.0.1:${server.port}`,
          reason: server.reason,
        }
      : null,
  };
}

/** The apps in a project's `.muxcrew/apps`. To read one runs nothing. */
export async function offersIn(context: Context, folder: string): Promise<z.infer<typeof offerView>[]> {
  const { root } = await locateFolder(context, folder);
  if (!root) return [];
  const appsFolder = join(root, '.muxcrew', 'apps');
  const names = namesIn(appsFolder).filter((name) => existsSync(join(appsFolder, name, MANIFEST)));
  return Promise.all(
    names.sort().map((name) => {
      const own = join(appsFolder, name);
      return readManifest(own).then(
        ({ manifest }) => ({ id: idOf(manifest.name), folder: own, description: manifest.description, fault: null }),
        (error) => ({ id: name, folder: own, description: '', fault: messageOf(error) }),
      );
    }),
  );
}
