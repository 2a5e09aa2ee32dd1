import { readFileSync } from 'node:fs';
import { and, eq } from 'drizzle-orm';
import type { ThreadRole } from '../automation/threads/purpose.ts';
import type { AgentContext } from '../core/agent-context.ts';
import type { Context } from '../core/context.ts';
import { getProject } from '../core/projects/find.ts';
import { installed } from '../install.ts';
import { messageOf } from '../lib/refusal.ts';
import { shellWord } from '../lib/text/shell-word.ts';
import { startWork } from '../work/conversations/start-work.ts';
import { conversations } from '../work/conversations/tables.ts';
import { selectJobs } from '../work/jobs/find.ts';
import { jobs } from '../work/jobs/tables.ts';
import { updateJob } from '../work/jobs/write.ts';
import { type NewJob, titleFrom } from '../work/tasks/create.ts';
import { fileJob } from '../work/tasks/create-with-defaults.ts';
import { MANIFEST } from './manifest.ts';
import { parseManifest } from './parse.ts';
import type { App } from './tables.ts';

const MOST_FIXES = 2;

/** Agents read the same account of a manifest as people do. */
function guide(): string {
  const file = installed('docs', 'apps.md');
  const section = /^## The manifest\n[\s\S]*?(?=^## )/m.exec(readFileSync(file, 'utf8'))?.[0];
  if (!section) throw new Error(`${file} has no section "The manifest". Install muxcrew again.`);
  return section;
}

/** Writes a manifest from a description. It installs nothing. */
export const appDesigner: ThreadRole = {
  part: () => ({
    instructions: `You design a small app for muxcrew from a description. End your turn with its whole ${MANIFEST} in one code block. Use runtime: module.\n\n${guide()}`,
  }),
  async onConcluded(tx, thread) {
    if (thread.state !== 'done') return;
    const text = /^```\w*\n([\s\S]*?)^```/m.exec(thread.summary ?? '')?.[1] ?? thread.summary ?? '';
    const fault = faultIn(text);
    if (fault && thread.fixRounds < MOST_FIXES)
      return void (await startWork(tx, thread, {
        fixRounds: thread.fixRounds + 1,
        unsaid: [`The manifest was refused:\n${fault}\n\nMend it, and give the whole of it again.`],
      }));
    await updateJob(tx, thread, {
      summary: text,
      status: fault ? { kind: 'faulty-manifest', fault } : { kind: 'not-installed' },
    });
  },
};

/** Tells the thread that wrote this manifest, if one did. */
export function noteInstalled({ store }: Context, manifest: string, appId: string): Promise<void> {
  return store.transact(async (tx) => {
    const wroteIt = and(eq(jobs.kind, 'design'), eq(jobs.state, 'done'), eq(conversations.summary, manifest));
    for (const design of await selectJobs(tx.db, wroteIt)) {
      await updateJob(tx, design, { status: { kind: 'installed', appId } });
      tx.emit({ jobId: design.id }, { type: 'job.edited' });
    }
  });
}

function faultIn(text: string): string | undefined {
  try {
    parseManifest(text, MANIFEST);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** A job in the app's own repository that lands by itself. Its check is that the manifest can be read. */
export async function fileChange(
  context: AgentContext,
  app: App,
  wish: string,
  wishes: Partial<NewJob>,
): Promise<string> {
  const check = `${shellWord(process.execPath)} ${shellWord(installed('dist', 'muxcrew.cjs'))} app check .`;
  const brief = `${wish}\n\n---\nThis folder is the muxcrew app ${app.manifest.name}, and ${MANIFEST} is its manifest. Keep its name. To rename a field or a model drops its data.\n\n${guide()}`;
  // An app's code runs only when the person starts it, whatever files an agent adds.
  const overrides = {
    merge_on_done: true,
    merge_strategy: 'squash' as const,
    pull_requests: false,
    reviewer: '',
    teardown: '',
    setup: '',
  };
  const project = await getProject(context.store.db, app.projectId);
  return fileJob(context, project, { ...wishes, title: titleFrom(wish), brief, check, host: 'local' }, { overrides });
}
