import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Input } from '../../../src/clients/shared/client.ts';
import { describePlace } from '../../../src/clients/shared/hosts.ts';
import { requireNoConversation } from '../../../src/clients/shared/start-from.ts';
import { Refusal } from '../../../src/lib/refusal.ts';
import { listIn } from '../../../src/lib/text/clip.ts';
import { liveCall } from '../live.ts';
import type { Card, Job, Ui } from '../ui.ts';
import { type Setting, showComposer } from './composer.ts';
import {
  agentSettings,
  chosen,
  DEFAULT,
  hostSetting,
  personaSetting,
  setting,
  withTeamsAndWorkflows,
} from './options.ts';
import { prompt } from './prompt.ts';
import { handleSlash } from './slash.ts';
import { startSettings } from './start-from.ts';
import { unsentFor } from './unsent.ts';

type NewJob = Input<'jobs.create'>;

const BAKEOFF = 'a bake-off';
const NO_OTHER = 'no other repository';
const NO_PROJECT_CHOICE = 'no project';
const NO_PROJECT = 'There is no project yet. Open muxcrew in a git repository, or run: muxcrew project add';

export function composeJob(ui: Ui, pasted = ''): void {
  const { engine, tier, mode } = agentSettings(ui, {});
  const plan = setting('plan first', ['no', 'yes']);
  const start = setting('start', ['now', 'later', BAKEOFF]);
  const host = hostSetting(ui);
  const startFrom = startSettings(ui);
  const known = liveCall(ui, 'projects.list', {}, () => false);
  const project: Setting = {
    name: 'project',
    value: ui.folder ?? ui.host.project ?? '',
    choices() {
      const paths = [...new Set([ui.host.project ?? [], known.get()?.map(({ path }) => path) ?? []].flat())];
      project.value ||= paths[0] ?? '';
      return paths.length > 0 ? paths : [''];
    },
  };
  const also: Setting = {
    name: 'also in',
    value: DEFAULT,
    choices: () => [DEFAULT, NO_OTHER, ...project.choices().filter((path) => path && path !== project.value)],
  };
  const agent = withTeamsAndWorkflows(ui, personaSetting(ui, project.value || undefined), project.value);
  const { draft, attached } = unsentFor(`job in ${ui.folder}`);
  draft.insert(pasted);

  async function send(brief: string): Promise<void> {
    if (!project.value) throw new Refusal('missing', NO_PROJECT);
    if (await handleSlash(ui, brief, project.value)) return;
    const [kind, name] = agent.value.split(' ');
    const request = {
      ...(await startFrom.ask({ folder: project.value, engine: chosen(engine) })),
      folder: project.value === ui.host.project ? ui.host.cwd : project.value,
      brief,
      agent: name ? undefined : chosen(agent),
      attach: [...attached],
      mode: chosen(mode) as NewJob['mode'],
      host: chosen(host),
      plan: plan.value === 'yes',
      also: also.value === DEFAULT ? undefined : also.value === NO_OTHER ? [] : [also.value],
      env: ui.host.env,
    };
    if (start.value === BAKEOFF || kind === 'workflow') requireNoConversation(request);
    if (start.value === BAKEOFF) return askForContenders(ui, request);
    const { agent: _agent, plan: _plan, ...shared } = request;
    const job =
      kind === 'workflow' && name
        ? await ui.call('workflows.run', {
            ...shared,
            name,
            brief: brief.trim() ? brief : undefined,
            engine: chosen(engine),
            backlog: start.value === 'later',
          })
        : await ui.call('jobs.create', {
            ...request,
            team: name,
            engine: chosen(engine),
            tier: chosen(tier) as NewJob['tier'],
            backlog: start.value === 'later',
          });
    ui.go.card(job.id);
    const filed =
      job.state === 'backlog'
        ? 'is in the backlog'
        : request.adopt
          ? 'is being checked'
          : `is on its way, with ${[job.engine, describePlace(job.host) ?? []].flat().join(' ')}`;
    if (job.state === 'failed') ui.fail(`The job cannot start: ${job.reason}`);
    else ui.say(`The job ${filed}. Check: ${job.checkCommand ?? 'none'}.`);
  }
  const settings = [
    engine,
    tier,
    mode,
    plan,
    start,
    agent,
    ...(ui.folder ? [] : [project]),
    host,
    also,
    ...startFrom.settings,
  ];
  const title = ui.folder ? `New job in ${basename(ui.folder)}` : 'New job';
  showComposer(ui, {
    title,
    placeholder: 'What should the agent do?',
    settings,
    draft,
    attached,
    folder: () => project.value || undefined,
    send,
  });
}

/** It fails if the person backs out, so that the composer stays as it was. */
function askForContenders(ui: Ui, request: Omit<Input<'bakeoff.start'>, 'on'>): Promise<void> {
  return new Promise((resolve, reject) =>
    prompt(ui, {
      title: 'Who competes?',
      help: 'Two or more of ENGINE, TIER, ENGINE:TIER or ENGINE:MODEL.',
      purpose: `contenders in ${request.folder}`,
      async submit(typed) {
        ui.go.card((await ui.call('bakeoff.start', { ...request, on: listIn(typed) }))[0]?.id ?? '');
        resolve();
      },
      onCancel: () => reject(new Refusal('invalid', 'A bake-off needs its contenders.')),
    }),
  );
}

export function composeMessage(ui: Ui, job: Card | Job): void {
  const { id } = job;
  const { env } = ui.host;
  const { engine, tier, mode } = agentSettings(ui, job);
  const { draft, attached } = unsentFor(id);
  const thread = 'kind' in job && job.kind !== 'job' ? job : undefined;
  const plan = setting('plan mode', ['off', 'on'], thread?.isPlanning ? 'on' : 'off');

  async function send(text: string): Promise<void> {
    if (!text.trim()) throw new Refusal('invalid', 'The message is empty. Say what the agent should do next.');
    if (await handleSlash(ui, text, job.project, id)) return;
    const changes = {
      ...(engine.value !== job.engine && { engine: engine.value }),
      ...(tier.value !== (job.tier ?? DEFAULT) && { tier: (chosen(tier) as NewJob['tier']) ?? null }),
      ...(mode.value !== job.mode && { mode: mode.value as NewJob['mode'] }),
    };
    const isMoving = changes.engine !== undefined && job.state !== 'backlog';
    if (Object.keys(changes).length > 0) await ui.call(isMoving ? 'jobs.retry' : 'jobs.edit', { id, env, ...changes });
    if (thread?.kind === 'chat') await ui.call('threads.plan', { id, plan: plan.value === 'on' });
    await ui.call('jobs.say', { id, text, attach: attached, env });
    const isLater = !isMoving && Object.keys(changes).length > 0 && ['running', 'waiting'].includes(job.state);
    ui.say(isLater ? 'Sent. The changed options count from its next run.' : 'Sent.');
  }
  const placeholder = thread ? 'What next?' : 'What should the agent do next?';
  showComposer(ui, {
    title: `Message to: ${job.title}`,
    placeholder,
    settings: [...(thread?.kind === 'chat' ? [plan] : []), engine, tier, ...(thread ? [] : [mode])],
    draft,
    attached,
    folder: () => folderOf(job),
    send,
  });
}

export function composeComment(ui: Ui, job: Card | Job): void {
  async function send(text: string): Promise<void> {
    const { answering } = await ui.call('jobs.comment', { id: job.id, text, env: ui.host.env });
    ui.go.job(job.id, 'comments');
    if (answering.length > 0) ui.say(`Asked ${answering.map(({ agent }) => agent).join(', ')}. Replies show here.`);
  }
  const { draft } = unsentFor(`comment ${job.id}`);
  const placeholder = '@name has that agent read the code and reply.';
  showComposer(ui, {
    title: `Comment on: ${job.title}`,
    placeholder,
    settings: [],
    draft,
    folder: () => folderOf(job),
    mentionsAgents: true,
    send,
  });
}

export function composeThread(ui: Ui, kind: 'chat' | 'research'): void {
  const { engine, tier } = agentSettings(ui, {});
  const agent = personaSetting(ui, ui.folder);
  const plan = setting('plan mode', ['off', 'on']);
  const about = setting('about', [...(ui.folder ? [basename(ui.folder)] : []), NO_PROJECT_CHOICE]);
  const folder = () => (about.value === NO_PROJECT_CHOICE ? undefined : ui.folder);
  const { draft, attached } = unsentFor(`${kind} in ${ui.folder}`);

  async function send(text: string): Promise<void> {
    if (await handleSlash(ui, text, folder())) return;
    const request = {
      engine: chosen(engine),
      tier: chosen(tier) as NewJob['tier'],
      agent: chosen(agent),
      plan: plan.value === 'on',
    };
    const message = { text, attach: attached, env: ui.host.env };
    const thread = await ui.call('threads.start', { kind, folder: folder(), ...message, ...request });
    ui.go.thread(thread.id);
  }
  const [title, placeholder] =
    kind === 'chat'
      ? ['New chat', 'Ask about the code or the board, or say what to get done.']
      : ['Research', 'What do you want to know?'];
  showComposer(ui, {
    title,
    placeholder,
    settings: [...(kind === 'chat' ? [plan] : []), engine, tier, agent, about],
    draft,
    attached,
    folder,
    send,
  });
}

function folderOf({ worktree, project }: Card | Job): string {
  return worktree && existsSync(worktree) ? worktree : project;
}
