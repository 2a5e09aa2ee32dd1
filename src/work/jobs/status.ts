// A job's status says why it is in its state. Code decides by its `kind`, and people read the sentence made here.

import { duration } from '../../lib/text/quantities.ts';
import { describeMerged, describePull, type MergedPull, type NamedPull, type PullFacts } from '../github/words.ts';

const NEXT_MESSAGE = 'it waits for your next message';

type Facts<Name extends string> = Record<Name, string>;

const SENTENCES = {
  // Queued, or waiting to start.
  held: ({ cause }: Facts<'cause'>) => `held: ${cause}`,
  'sent-back': () => 'sent back for changes',
  'revising-plan': () => 'revising the plan',
  'bringing-base-in': ({ base }: Facts<'base'>) => `bringing ${base} in`,
  'writing-message': () => 'writing the commit message',
  fixing: ({ what, round, rounds }: { what: string; round: number; rounds: number }) =>
    `fixing ${what}, round ${round} of ${rounds}`,
  'fixing-red-base': ({ base }: Facts<'base'>) => `fixing the check, which fails on ${base} too`,
  'resolving-revert': () => 'resolving the conflicts of the revert',
  'fixing-feedback': ({ how }: Facts<'how'>) => `feedback from GitHub, ${how}`,

  // Running or waiting.
  asking: ({ decision, about }: Facts<'decision' | 'about'>) => `${decision}: ${about}`,
  interrupted: ({ news, isFork }: { news?: string; isFork?: boolean; isEmpty?: boolean; rewinding?: Rewinding }) =>
    `${[!isFork && 'interrupted', news].filter(Boolean).join(': ')}; ${NEXT_MESSAGE}`,
  stalled: ({ silentMs }: { silentMs: number }) => `stalled: the agent has been silent for ${duration(silentMs)}`,
  'asks-reply': ({ findings }: { kept?: string; findings?: number }) =>
    `its agent has ${findings ? 'findings for you to post' : 'answered in words'}, and changed nothing`,
  'asks-you': ({ decision }: Facts<'decision'>) => `its ${decision} waits for you`,
  'taken-over': () => "taken over: outside muxcrew's guards until you exit the CLI",
  'members-working': ({ names }: { names: string[] }) => `at work: ${names.join(', ')}`,
  'member-waiting': ({ name, reason }: { name: string | null; reason: string | null }) => `${name}: ${reason}`,
  'awaiting-port': ({ port }: { port: number }) => `waiting for port ${port} to open`,
  serving: ({ isOpenToNetwork }: { isOpenToNetwork: boolean }) =>
    `serving${isOpenToNetwork ? ', and open to the network: have its command listen on $HOST' : ''}`,

  // Being checked, reviewed or merged.
  'running-check': ({
    command,
    base,
    repository,
    train,
  }: {
    command: string;
    base?: string;
    repository?: string;
    train?: number;
  }) =>
    `${train ? `1 of ${train} in the merge train, ` : ''}running the check${repository && !base ? ` of ${repository}` : ''}${base ? ` on ${base} alone` : ''}: ${command}`,
  'running-setup': ({ command }: Facts<'command'>) => `running the set-up: ${command}`,
  'with-reviewer': ({ agent, threadId }: Facts<'agent' | 'threadId'>) =>
    `@${agent} is reviewing it. To go on without: muxcrew cancel ${threadId}`,
  'changed-since-review': ({ branch }: { branch?: string }) =>
    `${branch ?? "The job's worktree"} has changed since it was reviewed`,
  'changed-by-hook': ({ files }: { files: string[] }) =>
    `a git hook changed ${files.join(', ')} while committing, so your approval is void`,
  'edited-again': () => 'you have edited it again',
  'base-rewritten': ({ base }: Facts<'base'>) => `${base} was rewritten, so its commits were made anew on it`,
  'new-base': ({ base, news }: Facts<'base' | 'news'>) => `it is checked again on ${base}, since ${news}`,
  'put-back': ({ news }: Facts<'news'>) => news,
  'red-base': ({ base, failure }: { base: string; failure?: string }) =>
    `the base is red too: ${base} fails the check without this job${failure ? `. ${failure}` : ''}`,
  'red-when-merged': ({ base, failure }: Facts<'base' | 'failure'>) =>
    `the check fails once this is merged with ${base}. ${failure}`,
  ready: ({ hasPassed, below }: { hasPassed?: boolean; below?: string }) =>
    `ready to merge${below ? ` once job ${below} has landed` : ''}${hasPassed ? '' : hasPassed === false ? ', with its check failing' : ', unchecked'}`,
  conflict: ({ base, files }: Facts<'id' | 'base' | 'files'>) => `it conflicts with ${base} in ${files}.`,
  'new-conflict': ({ base, files }: Facts<'id' | 'base' | 'files'>) =>
    `it has come to conflict with ${base} in ${files}.`,
  'pull-open': ({ others = [], ...first }: PullFacts & { others?: PullFacts[] }) =>
    [first, ...others].map(describePull).join('\n'),
  'pull-moved': ({ number }: NamedPull) =>
    `somebody has pushed to pull request #${number}, so its work was put on top of that for a new review`,
  'pull-conflict': ({ number, files }: NamedPull & Facts<'files'>) =>
    `somebody has pushed to pull request #${number}, and that conflicts with its work in ${files}.`,
  'settings-changed': ({ base }: Facts<'base'>) => `the settings on ${base} have changed`,
  'landing-unknown': ({ message }: Facts<'message'>) => `it may have landed, but its base cannot be read: ${message}`,
  'taken-off': ({ base, commit }: Facts<'base' | 'commit'>) =>
    `${base} no longer has ${commit.slice(0, 8)}, which had landed, so your approval is void`,
  'in-train': ({ place, length }: { place: number; length: number }) => `${place} of ${length} in the merge train`,
  'base-moved': ({ base }: Facts<'base'>) => `${base} moved; merging again`,

  // Done.
  merged: ({ others = [], ...first }: Facts<'base' | 'commit'> & { others?: Facts<'base' | 'commit'>[] }) =>
    `merged ${[first, ...others].map(({ base, commit }) => `into ${base} as ${commit.slice(0, 8)}`).join(', and ')}`,
  'merged-on-github': (facts: MergedPull & { others?: MergedPull[]; lackingBase?: string; hasLaterWork: boolean }) =>
    [
      `merged on GitHub ${[facts, ...(facts.others ?? [])].map(describeMerged).join(', and ')}`,
      facts.lackingBase && `your ${facts.lackingBase} does not have it yet, so pull`,
      facts.hasLaterWork && 'its later work is under its recovery ref',
    ]
      .filter(Boolean)
      .join('; '),
  'review-posted': ({ url }: Facts<'url'>) => `its review was posted: ${url}`,
  'no-changes': () => 'no changes were made',
  'already-on-base': ({ base }: Facts<'base'>) => `no changes: ${base} has them all already`,
  'edited-in-place': ({ isChecked }: { isChecked: boolean }) => `edited in place${isChecked ? '' : ', unchecked'}`,
  'plan-dropped': () => 'its plan was dropped',
  'false-citations': () => 'some citations do not hold',
  'not-installed': () => 'not installed; read it first',
  'faulty-manifest': ({ fault }: Facts<'fault'>) => `its manifest has faults: ${fault}`,
  installed: ({ appId }: Facts<'appId'>) => `installed as ${appId}; it is now under Apps`,

  // Failed, or not merged. The message is from whatever went wrong.
  error: ({ message, advice }: { message: string; advice?: string }) => (advice ? `${message}\n${advice}` : message),

  // Cancelled.
  cancelled: ({ by }: Facts<'by'>) => `cancelled by ${by}`,
  stopped: ({ why }: Facts<'why'>) => `stopped ${why}`,
  discarded: ({ forId, forName = forId }: { forId?: string; forName?: string }) =>
    `discarded${forName ? `, since ${forName} was picked` : ''}`,
  'plan-refused': () => 'you turned its plan down',
  'merge-refused': () => 'you chose not to merge it',
  'step-refused': ({ step }: Facts<'step'>) => `you stopped it at step ${step}`,
  'taken-back': () => 'taken back by an undo of its job',
  'parent-ended': () => 'its job has ended',
  'pull-closed': (facts: NamedPull) => describePull({ ...facts, checks: [], end: 'closed' }),
  'pull-merged': () => 'its pull request was merged',

  // Stored as a sentence, by a release whose statuses had no kinds.
  other: ({ text }: Facts<'text'>) => text,
};

type Sentences = typeof SENTENCES;
export type StatusKind = keyof Sentences;
export const STATUS_KINDS = Object.keys(SENTENCES) as [StatusKind, ...StatusKind[]];

/** What the clean-up of an ended job has left on disk. */
export interface Leftovers {
  isCollected?: boolean;
  /** Why its worktree stays. */
  worktree?: string;
  /** Which host it waits for. */
  host?: string;
  /** That is only because its repository has moved. */
  awaitsProject?: boolean;
  /** Why its branch stays. */
  branch?: string;
  /** The folder with its files that git does not hold. */
  files?: string;
}

export type Status = {
  [Kind in StatusKind]: { kind: Kind; left?: Leftovers } & (Parameters<Sentences[Kind]> extends [infer Own]
    ? Own
    : unknown);
}[StatusKind];

/** An undo that has begun to change a job's files. Its status has this, so that a crash does not leave it half done. */
export interface Rewinding {
  from: number;
  to: number;
  label: string;
  wasHandedIn: boolean;
}

export const errorStatus = (message: string, advice?: string): Status => ({ kind: 'error', message, advice });

export function describeStatus(status: Status, { withAdvice = true } = {}): string {
  const sentence = (SENTENCES[status.kind] as (facts: Status) => string)(status);
  const { left, kind } = status;
  if (withAdvice && (kind === 'conflict' || kind === 'new-conflict'))
    return `${sentence}\nTo have it resolved: muxcrew resolve ${status.id}`;
  if (!left) return sentence;
  return [
    `${sentence.split('\n')[0]}${left.isCollected ? '; then discarded by gc' : ''}`,
    left.worktree,
    left.host,
    left.branch,
    left.files && `Its files that git does not hold are kept in ${left.files}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** As the API gives it. */
export const viewStatus = ({ statusKind: kind }: { statusKind: StatusKind | null }) => kind && { kind };

/** The same status, with more or other leftovers. */
export function withLeftovers(status: Status | null, left: Leftovers): Status {
  return { ...(status ?? { kind: 'other', text: '' }), left: { ...status?.left, ...left } };
}
