import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { eq } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Context } from '../../core/context.ts';
import { pluginsForRun } from '../../core/plugins/hooks.ts';
import { rulesFor } from '../../core/projects/grants.ts';
import type { AgentTask } from '../../core/runs/protocol.ts';
import { type Run, runs } from '../../core/runs/tables.ts';
import { allowanceUnder } from '../../core/spend/caps.ts';
import { pricesIn } from '../../core/spend/price-list.ts';
import { namesTool, OWN_SERVER } from '../../engines/policy/tool-list.ts';
import { type Agent, requireAgent } from '../../knowledge/agents/agents.ts';
import { frame, type Reference } from '../../knowledge/agents/quote-outside-text.ts';
import { isImage } from '../../knowledge/attachments/files.ts';
import { indexOf } from '../../knowledge/search/refresh.ts';
import type { CheckpointTarget } from '../../system/git/checkpoints/checkpoints.ts';
import { createFolderHistory } from '../../system/git/checkpoints/folder-checkpoints.ts';
import { privateFolder } from '../../system/git/worktree.ts';
import { requireRecentGit } from '../../system/process/versions.ts';
import { HOW_TO_LEAVE, WHAT_IT_ALLOWS } from '../../system/sandbox/advice.ts';
import { labelOfMember } from '../history/steps.ts';
import { briefOf } from '../jobs/find.ts';
import type { Site } from '../jobs/site.ts';
import { isThread, onlyReads, ownerOf, worktreeOf } from '../jobs/types.ts';
import { noteOnJob, warnOnJob } from '../jobs/write.ts';
import { budgetsOfJob, storeBudget } from '../limits/job-caps.ts';
import {
  backgroundOf,
  markOf,
  namedIn,
  newReferenceFilter,
  referToAttachment,
  warnOfWithheld,
} from '../tasks/references.ts';
import { historyFolder } from '../workspaces/folder-history.ts';
import { cliSettingsOf, instructingFiles, rulesBeside } from './cli-setup.ts';
import { containmentOf } from './containment.ts';
import { engineById } from './engine-choice.ts';
import { openingOf } from './handover.ts';
import { launchFor, ownServer } from './launch.ts';
import { CONTINUE } from './prompts.ts';
import type { WorkInput } from './start-work.ts';

const USE_THE_MAP =
  "To find your way, use muxcrew's search_code, outline_file and who_imports before you list folders.";

const ABOUT_THE_SANDBOX = `Your commands run in a sandbox. ${WHAT_IT_ALLOWS} ${HOW_TO_LEAVE}`;

/** All that one kind of agent run has of its own. */
export interface Part {
  instructions: string;
  /** Ends every prompt. A CLI may keep a conversation's first instructions, so what can change goes here. */
  request?: string;
  references?: Reference[];
  /** Whether it gets muxcrew's own tools. */
  hasTools?: boolean;
  canBrowse?: boolean;
  /** The text whose `@` names files and skills, if that is not the brief. */
  named?: string;
}

/** What a runner needs to start a job's agent. */
export async function agentTask(context: AgentContext, site: Site, run: Run, part: Part): Promise<AgentTask> {
  const { db } = context.store;
  const { job, settings, workplace, repo } = site;
  const { messages } = run.input as WorkInput;
  await requireRecentGit(repo.env);
  const [rules, brief, budgetUsd, home, agent, launch, background, isNew, index] = await Promise.all([
    rulesFor(db, { ...job, id: ownerOf(job) }, settings, site.clis.host),
    briefOf(db, job.id),
    grantBudget(context, run),
    context.config.current(),
    job.agent ? requireAgent(context, repo.path, job.agent) : undefined,
    launchFor(context, site, run),
    backgroundOf(context, job),
    newReferenceFilter(db, job),
    job.origin === 'outside' ? undefined : indexOf(db, job.projectId),
  ]);
  const plugins = await pluginsForRun(context, site.project, job.engine);
  const hasPluginTools = context.plugins
    .working(site.project)
    .some(({ offer }) => Object.keys(offer?.tools ?? {}).length > 0);
  const engine = await engineById(context, job.engine);
  const warnings: string[] = [];
  const [{ isSandboxed, mode, warning }, own, files, beside] = await Promise.all([
    containmentOf(site, engine),
    cliSettingsOf(site, engine),
    instructingFiles(site, engine, launch.scratch, warnings),
    rulesBeside(site, engine),
  ]);
  for (const text of warning ? [warning, ...warnings] : warnings) await warnOnJob(context, job.id, text);
  // With no sandbox, a hook would run whatever the agent has made of its script.
  const running =
    isSandboxed && !onlyReads(job)
      ? { hooks: own.hooks, toolHooks: own.toolHooks, plugins: own.plugins, env: own.env }
      : {};
  const denied = [...(own.denied ?? []), ...beside.flatMap((one) => one.denied)];
  const setup = files && { ...files, ...running, denied: denied.length > 0 ? denied : undefined };
  const named = await namedIn(context, site, part.named ?? brief, job.skills);
  // The files that the brief names are sent once: after that, it is the agent that changes them.
  const references = [
    ...background,
    ...named.references.filter(({ kind }) => kind !== 'file' || !job.sessionId),
    ...(part.references ?? []),
  ].filter(
    (one, at, all) => isNew(one) && all.findIndex(({ name, text }) => name === one.name && text === one.text) === at,
  );
  await recordGiven(context, run, references);

  const instructions = [
    part.instructions,
    isSandboxed && !onlyReads(job) && ABOUT_THE_SANDBOX,
    index && USE_THE_MAP,
    agent && personaOf(agent),
  ]
    .filter(Boolean)
    .join('\n\n');
  const opening = job.sessionId ? [] : await openingOf(context, site, { brief, instructions, upcoming: messages });
  const said = [...opening, ...messages];
  const readable = [
    ...named.skills.map(({ path }) => realpathSync(dirname(path))),
    ...[join(context.home.attachments, ownerOf(job))].filter(existsSync),
    ...(setup?.folder ? [setup.folder] : []),
  ];
  const isReadOnly = onlyReads(job);
  // The tools cost each run a process, so a project's jobs get them once it has an index.
  const hasTools =
    part.hasTools ||
    hasPluginTools ||
    index !== undefined ||
    agent?.tools?.some((entry) => entry.split('__')[1] === OWN_SERVER);
  return {
    kind: 'agent',
    engine: job.engine,
    customEngines: home.engines ?? {},
    plugins,
    trail: isReadOnly ? undefined : checkpointTargetOf(site),
    prices: await pricesIn(context),
    budgetUsd,
    prompt: [...(said.length > 0 ? said : [CONTINUE]), ...(part.request ? [part.request] : [])].join('\n\n'),
    reference: frame(references),
    isSandboxed,
    isPlanning: job.isPlanning && !isThread(job),
    images: job.attachments.filter((attachment) => isImage(attachment) && isNew(referToAttachment(attachment))),
    launch: {
      ...launch,
      instructions,
      setup,
      mcpServers: {
        ...(!isReadOnly && own.mcpServers),
        ...launch.mcpServers,
        ...(hasTools && ownServer(context, run)),
      },
      web: maySearch(agent) ? part.canBrowse : false,
      readable,
    },
    policy: {
      mode,
      root: workplace.path,
      others: beside.map(({ worktree }) => worktree),
      home: context.home.root,
      userHome: workplace.env.HOME ?? homedir(),
      rules: [...rules, ...(mode === 'reviewed' ? [] : own.rules)],
      alwaysAsk: [...settings.always_ask, ...(own.alwaysAsk ?? []), ...beside.flatMap((one) => one.alwaysAsk)],
      neverRun: [...(own.neverRun ?? []), ...beside.flatMap((one) => one.neverRun)],
      askBefore: own.askBefore,
      // The project's rules name paths in the worktree, and the checkout has the same files.
      guardedFolders: [
        ...(own.denied || own.askBefore ? [repo.path] : []),
        ...beside.flatMap((one) => one.guardedFolders),
      ],
      neverWrite: settings.never_write,
      isReadOnly,
      privatePaths: launch.privatePaths,
      canBrowse: part.canBrowse,
      hasOwnTools: hasTools,
      // Any of its attachments may come after its start.
      readable: [...readable, join(context.home.attachments, ownerOf(job))],
      tools: agent?.tools,
      deniedTools: agent?.deniedTools,
      isUnattended: job.isUnattended,
      askLimitMs: job.askSeconds ? job.askSeconds * 1000 : undefined,
    },
    limits: { toolCallsPerTurn: settings.max_tool_calls, stallMs: settings.stall_seconds * 1000 },
  };
}

export function checkpointTargetOf(site: Site): CheckpointTarget {
  const { job, project, workplace, home } = site;
  const jobId = worktreeOf(job) ? job.id : ownerOf(job);
  const by = jobId === job.id ? undefined : labelOfMember(job);
  if (!project.inPlace) {
    const beside = site.others.map(({ job: { projectId }, workplace: { path } }) => [
      projectId,
      { path, gitFolder: privateFolder(path) },
    ]);
    const others = beside.length > 0 ? Object.fromEntries(beside) : undefined;
    return { jobId, by, gitFolder: privateFolder(workplace.path), others };
  }
  const gitFolder = historyFolder(home, job.projectId);
  createFolderHistory(gitFolder);
  return { jobId, by, gitFolder, isInPlace: true };
}

function personaOf({ name, role, persona, tools }: Agent): string {
  const limits =
    tools && `Apart from any that muxcrew offers you, you have only these tools: ${tools.join(', ') || 'none'}`;
  return [`You are the agent "${name}".`, role && `Your role: ${role}`, persona, limits].filter(Boolean).join('\n');
}

/** Some CLIs search without asking, so the list must be applied at their start. */
function maySearch(agent: Agent | undefined): boolean {
  const isSearch = (entry: string) => namesTool(entry, 'WebSearch');
  return (agent?.tools?.some(isSearch) ?? true) && !agent?.deniedTools?.some(isSearch);
}

async function recordGiven({ store }: Context, run: Run, references: Reference[]): Promise<void> {
  if (references.length === 0) return;
  const names = references
    .filter(({ withheld }) => !withheld)
    .map(({ kind, name }) =>
      ['skill', 'file', 'attachment', 'wiki', 'passage'].includes(kind) ? `${kind} ${name}` : kind,
    );
  const given = references.map(markOf);
  await store.transact(async (tx) => {
    await tx.db.update(runs).set({ given }).where(eq(runs.id, run.id));
    if (names.length > 0) noteOnJob(tx, run.jobId, `Given as reference: ${[...new Set(names)].join(', ')}.`);
    warnOfWithheld(tx, run.jobId, references);
  });
}

/** Stored, so that `startBudgetUpdates` knows what the runner was told. */
async function grantBudget(context: Context, run: Run): Promise<number | null> {
  const usd = allowanceUnder(await budgetsOfJob(context, context.store.db, run.jobId), 0);
  if (usd !== null) await context.store.transact((tx) => storeBudget(tx, run.id, usd));
  return usd;
}
