import { basename } from 'node:path';
import type { Input } from '../../../src/api/client.ts';
import { TIER_CHOICES } from '../../../src/engines/tiers.ts';
import { MODES } from '../../../src/policy/types.ts';
import { Refusal } from '../../../src/refusal.ts';
import { Draft } from '../../draft.ts';
import { Live } from '../live.ts';
import { enginesOf } from '../parts/engines.ts';
import type { Card, Ui } from '../ui.ts';
import { Composer, type Setting } from './composer.ts';

type NewJob = Input<'jobs.create'>;

const DEFAULT = 'default';
const NO_PROJECT = 'There is no project yet. Open muxcrew in a git repository, or run: muxcrew project add';

/** Unsent texts, by job. A new job's is under the empty string. */
const drafts = new Map<string, Draft>();

export function composeJob(ui: Ui, pasted = ''): void {
  const { engine, tier, mode } = agentSettings(ui, {});
  const plan = setting('plan first', ['no', 'yes']);
  const start = setting('start', ['now', 'later']);
  const known = new Live(
    ui,
    () => ui.call('projects.list', {}),
    () => false,
  );
  const project: Setting = {
    name: 'project',
    value: ui.folder ?? ui.host.project ?? '',
    choices() {
      const paths = [...new Set([ui.host.project ?? [], known.get()?.map(({ path }) => path) ?? []].flat())];
      project.value ||= paths[0] ?? '';
      return paths.length > 0 ? paths : [''];
    },
  };
  const draft = draftFor('');
  draft.insert(pasted);

  async function send(brief: string): Promise<void> {
    if (!project.value) throw new Refusal('missing', NO_PROJECT);
    const job = await ui.call('jobs.create', {
      folder: project.value,
      brief,
      engine: chosen(engine),
      tier: chosen(tier) as NewJob['tier'],
      mode: chosen(mode) as NewJob['mode'],
      plan: plan.value === 'yes',
      backlog: start.value === 'later',
      env: ui.host.env,
    });
    const filed = job.state === 'backlog' ? 'is in the backlog' : `is on its way, with ${job.engine}`;
    if (job.state === 'failed') ui.fail(`Job ${job.id} cannot start: ${job.reason}`);
    else ui.say(`Job ${job.id} ${filed}. Check: ${job.checkCommand ?? 'none'}.`);
  }
  const settings = [engine, tier, mode, plan, start, ...(ui.folder ? [] : [project])];
  const title = ui.folder ? `New job in ${basename(ui.folder)}` : 'New job';
  ui.show(new Composer(ui, { title, placeholder: 'What should the agent do?', settings, draft, send }));
}

export function composeMessage(ui: Ui, job: Pick<Card, 'id' | 'title' | 'state' | 'engine' | 'tier' | 'mode'>): void {
  const { id } = job;
  const { env } = ui.host;
  const { engine, tier, mode } = agentSettings(ui, job);

  async function send(text: string): Promise<void> {
    if (!text.trim()) throw new Refusal('invalid', 'The message is empty. Say what the agent should do next.');
    const changes = {
      ...(engine.value !== job.engine && { engine: engine.value }),
      ...(tier.value !== (job.tier ?? DEFAULT) && { tier: (chosen(tier) as NewJob['tier']) ?? null }),
      ...(mode.value !== job.mode && { mode: mode.value as NewJob['mode'] }),
    };
    const isMoving = changes.engine !== undefined && job.state !== 'backlog';
    if (Object.keys(changes).length > 0) await ui.call(isMoving ? 'jobs.retry' : 'jobs.edit', { id, env, ...changes });
    await ui.call('jobs.say', { id, text, env });
    const isLater = !isMoving && Object.keys(changes).length > 0 && ['running', 'waiting'].includes(job.state);
    ui.say(isLater ? 'Sent. The changed options count from its next run.' : 'Sent.');
  }
  const placeholder = 'What should the agent do next?';
  ui.show(
    new Composer(ui, {
      title: `Message to: ${job.title}`,
      placeholder,
      settings: [engine, tier, mode],
      draft: draftFor(id),
      send,
    }),
  );
}

function agentSettings(ui: Ui, { engine, tier, mode }: Partial<Pick<Card, 'engine' | 'tier' | 'mode'>>) {
  const usable = () =>
    enginesOf(ui)
      .get()
      ?.flatMap(({ id, usable }) => (usable ? id : [])) ?? [];
  return {
    engine: { name: 'engine', value: engine ?? DEFAULT, choices: () => [...new Set([engine ?? DEFAULT, ...usable()])] },
    tier: setting('tier', [DEFAULT, ...TIER_CHOICES], tier),
    mode: setting('mode', mode ? MODES : [DEFAULT, ...MODES], mode),
  };
}

function setting(name: string, choices: readonly string[], value?: string | null): Setting {
  return { name, value: value ?? choices[0] ?? '', choices: () => choices };
}

function chosen({ value }: Setting): string | undefined {
  return value === DEFAULT ? undefined : value;
}

function draftFor(jobId: string): Draft {
  const draft = drafts.get(jobId) ?? new Draft();
  drafts.set(jobId, draft);
  return draft;
}
