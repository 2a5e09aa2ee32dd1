// What a daemon asks of a worker. Both are of one release, since the daemon installs its own worker. Every answer is
// outside input, so each has a schema with limits.
import { z } from 'zod';
import type { CustomEngines } from '../../engines/plugin-api/registry.ts';
import { isPlainPath } from '../../system/git/transfer/archives.ts';
import type { WorktreeState } from '../../system/git/transfer/state.ts';
import type { RunPane } from '../runs/panes.ts';
import type { Command, RunSpec } from '../runs/protocol.ts';
import type { RunnerStart } from './machine.ts';

const text = z.string().max(10_000);
const name = z.string().max(300);
const id = z.string().regex(/^\w{1,40}$/);
const objectId = z.string().regex(/^([\da-f]{40}|[\da-f]{64})$/);
const folder = z.string().regex(/^\/[^\0\n]{1,4095}$/);
const path = z.string().max(4096).refine(isPlainPath);
const count = z.number().min(0).max(Number.MAX_SAFE_INTEGER);
const words = z.array(text).max(1000);
const nothing = z.null();

const engineStatus = z.object({
  path: text.nullable(),
  fault: text.nullable(),
  warning: text.nullable(),
  version: name.nullable(),
  isInstalled: z.boolean().optional(),
  isLoggedIn: z.boolean().nullable(),
  login: name.nullable(),
});

const load = z.object({ cores: count, load: count, memoryBytes: count, freeMemoryBytes: count, freeDiskBytes: count });

/** What `doctor` would find there. With a `fault`, no job can run. */
const findings = z.object({
  fault: text.nullable(),
  sandboxFault: text.nullable(),
  engines: z.array(engineStatus.extend({ id: name })).max(200),
  load,
});
export type Findings = z.output<typeof findings>;

const state = z.object({
  tree: objectId,
  head: objectId,
  merging: z.array(objectId).max(20),
  tip: objectId.nullable(),
  isOnBranch: z.boolean(),
}) satisfies z.ZodType<WorktreeState>;

const checkpoint = z.object({ number: z.int().min(1).max(1_000_000), commit: objectId });
export type CheckpointRef = z.output<typeof checkpoint>;

export const ANSWERS = {
  hello: z.object({ userHome: folder, sockets: folder }),
  inspect: findings,
  load,
  engineStatus,
  models: z.object({ names: z.array(name).max(5000), byPrice: z.array(name).max(5000) }),
  chooseModel: name.nullable(),
  prepareModel: z.object({ id: name, context: count.optional(), remoteHost: name.optional() }).nullable(),
  failedSelfTest: z.object({ failed: z.enum(['asking', 'sandbox', 'unknown']), text }).nullable(),
  personsRules: z.object({
    denied: z.array(z.unknown()).max(1000).optional(),
    alwaysAsk: words.optional(),
    neverRun: words.optional(),
    askBefore: z
      .array(z.object({ kind: z.enum(['read', 'edit']), pattern: text }))
      .max(1000)
      .optional(),
    fault: text.optional(),
  }),
  sandboxFault: text.nullable(),

  startRunner: nothing,
  giveSpec: nothing,
  deliver: nothing,
  giveUp: nothing,
  kill: nothing,
  /** Its bytes follow, as they are written. They end when the runner is gone. */
  journal: nothing,
  /** Null while its runner lives. */
  endOfJournal: z.object({ bytes: count, cause: z.enum(['killed', 'rebooted', 'lost']) }).nullable(),
  /** The lines of its journal that tell of spend. */
  spendOf: z.array(z.string().max(100_000)).max(2000),
  panes: z
    .array(
      z.object({
        id: z.string().regex(/^%\d{1,9}$/),
        windowId: z.string().regex(/^@\d{1,9}$/),
        runId: id,
        isDead: z.boolean(),
        viewers: z.array(name).max(100),
      }),
    )
    .max(10_000),
  closePane: nothing,
  showInboxCount: nothing,
  tmuxSocket: folder.nullable(),
  socketsOn: z.array(z.object({ port: count, isListening: z.boolean(), isLoopback: z.boolean() })).max(10_000),
  /** Bytes go both ways, to and from a port on its loopback. */
  connect: nothing,
  /** The next call of an agent's tool, whenever that comes. */
  nextToolCall: z.object({
    id,
    route: z.string().regex(/^\/api\/tools\/[a-z_]{1,64}$/),
    token: name,
    body: z.string(),
  }),
  answerToolCall: nothing,

  repositoryTips: z.array(objectId).max(100_000),
  updateRepository: z.object({ path: folder }),
  /** A pack follows if `hasPack`. Null if there is no such worktree. */
  readWorktree: z
    .object({
      state,
      gitFolder: folder,
      /** The last write that it has taken. */
      lastStep: id.nullable(),
      /** The entries of its reflog that are new, and how many it has in all. */
      moves: z.array(z.object({ to: objectId, what: z.string().regex(/^[^\n\0]{0,500}$/) })).max(100_000),
      moveCount: count,
      /** Commits that are on no branch of the job's. */
      left: z.array(objectId).max(10_000),
      checkpoints: z.array(checkpoint).max(100_000),
      lastCheckpoint: checkpoint.nullable(),
      madeFiles: z.record(path, z.string().regex(/^\w{1,64}$/)),
      /** Why the work cannot be committed as it is. */
      objection: text.nullable(),
      hasClone: z.boolean(),
      notes: words,
      hasPack: z.boolean(),
    })
    .nullable(),
  /** It is not taken if the agent has changed meanwhile what was to be written. */
  writeWorktree: z.object({ isTaken: z.boolean(), gitFolder: folder }),
  /** An archive of them follows. */
  readIgnored: z.array(path).max(1_000_000),
  putFiles: nothing,
  emptyFolder: nothing,
  removeWorktree: nothing,
  /** What it holds. */
  contents: z.object({ jobs: z.array(id).max(100_000), liveRuns: z.array(id).max(100_000) }),
  uninstall: nothing,
};

interface OfEngine {
  engine: string;
  customEngines: CustomEngines;
}

/** A worktree of a project's repository. Its path is from the top of the home, and is the same on both sides. */
export interface WorktreePlace {
  projectId: string;
  path: string;
  jobId: string;
  /** Null for a check's checkout. */
  branch: string | null;
}

export interface Requests {
  hello: null;
  inspect: Pick<OfEngine, 'customEngines'>;
  load: null;
  engineStatus: OfEngine & { isAfresh: boolean };
  models: OfEngine;
  chooseModel: OfEngine & { wanted?: string };
  prepareModel: OfEngine & { model: string };
  failedSelfTest: OfEngine;
  personsRules: OfEngine & { isBeside: boolean };
  sandboxFault: null;

  startRunner: RunnerStart & { jobId: string; token: string };
  giveSpec: { runId: string; spec: RunSpec };
  deliver: { runId: string; commands: Command[] };
  giveUp: { runId: string };
  kill: { runId: string };
  journal: { runId: string; offset: number };
  endOfJournal: { runId: string; offset: number };
  spendOf: { runId: string; offset: number };
  panes: null;
  closePane: { pane: Pick<RunPane, 'id' | 'viewers'>; next?: string };
  showInboxCount: { count: number };
  tmuxSocket: null;
  socketsOn: { port: number };
  connect: { port: number };
  nextToolCall: null;
  answerToolCall: { id: string; status: number; body: string };

  repositoryTips: { projectId: string; objectFormat: string };
  /** A pack follows if `hasPack`. */
  updateRepository: {
    projectId: string;
    refs: Record<string, string>;
    config: Record<string, string>;
    /** By their paths in its git folder. */
    files: Record<'info/exclude' | 'shallow', string>;
    hasPack: boolean;
  };
  readWorktree: WorktreePlace & {
    /** Objects that the daemon has. */
    known: string[];
    afterMove: number;
    afterCheckpoint: number;
    /** Given if no agent is at work: the commit since which nested repositories are the job's, and made plain folders. */
    tidiesSince?: string;
  };
  /** A pack follows if `hasPack`. With no `from`, the worktree is made anew. */
  writeWorktree: WorktreePlace & {
    id: string;
    from?: WorktreeState;
    to: WorktreeState;
    checkpoint?: CheckpointRef;
    hasPack: boolean;
  };
  readIgnored: Pick<WorktreePlace, 'path'>;
  /** An archive follows. `top` is from the top of the home. With `areCopies` it is a worktree, and they never enter git. */
  putFiles: { top: string; paths: string[]; areCopies?: boolean };
  /** Deletes `path`, and makes the folder `within` it. Both are from the top of the home. */
  emptyFolder: { path: string; within: string };
  /** With a job's last worktree go its runs and its attachments. */
  removeWorktree: WorktreePlace;
  contents: null;
  uninstall: null;
}

export type CallName = keyof Requests;
export type Answer<Name extends CallName> = z.output<(typeof ANSWERS)[Name]>;

/** For `worker.js shell`. Its path is from the top of the home. */
export interface ShellRequest {
  path: string;
  variables: Record<string, string>;
  isPython: boolean;
}
