import type { Engine } from '../../engines/contract.ts';
import type { Mode } from '../../engines/policy/types.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Site } from '../jobs/site.ts';
import { onlyReads } from '../jobs/types.ts';
import { whyNoSandbox } from '../workspaces/sandbox.ts';

interface Containment {
  isSandboxed: boolean;
  /** The mode that the agent is held to. */
  mode: Mode;
  /** For the job's log, if it has less than its settings ask for. */
  warning?: string;
}

/** Nothing runs both unasked and outside the sandbox, unless the person has switched that off and chosen full-auto. */
export async function containmentOf(site: Site, engine: Engine): Promise<Containment> {
  const { settings, project, job } = site;
  const failure = await site.clis.failedSelfTest(engine, site.workplace.env);
  const fault =
    (await whyNoSandbox(site)) ??
    (failure?.failed === 'sandbox' ? failure.text : undefined) ??
    (engine.usesSandbox ? undefined : `${engine.name} cannot run its commands in it.`);
  const isWaived = !settings.sandbox && settings.mode === 'full-auto';
  if (failure?.failed === 'asking' && !isWaived) throw new Refusal('conflict', `No guard would hold. ${failure.text}`);
  if (!engine.can.ask && !isWaived)
    throw new Refusal(
      'conflict',
      `${engine.name} does not ask before it acts, so no guard holds for it. It runs only with --mode full-auto, after: muxcrew config set --project sandbox false`,
    );
  // No review follows in place, and git there is the person's own.
  const mayRunUnasked = isWaived || (!fault && !failure && !project.inPlace);
  const mode = settings.mode === 'reviewed' || mayRunUnasked ? settings.mode : 'auto-edit';
  const isNews = fault && settings.sandbox && !onlyReads(job);
  const untested = failure && mode !== settings.mode ? `Commands are asked about. ${failure.text}` : undefined;
  return {
    isSandboxed: !fault,
    mode,
    warning: isNews ? `This agent has no sandbox, so its commands are asked about. ${fault}` : untested,
  };
}
