import { followCommondir } from '../git/durable.ts';

/** What one sandbox lets its commands do. It holds no secret, so it may be written down. */
export interface SandboxSpec {
  /** The worktree or folder in which commands work. */
  root: string;
  isReadOnly?: boolean;
  /** Each sandbox has a folder of its own in this one. */
  scratch: string;
  /** For a worktree. Commands get a git folder of their own, and without `leftRef` nothing comes back from it. */
  git?: GitAccess;
  /** The worktrees of the job's other repositories, in which commands may do the same. */
  others?: SandboxWorktree[];
  /** muxcrew's own folders. No entry of `reads` or `writes` opens them as a whole. */
  ownFolders: string[];
  /** Where the agent CLIs keep their logins. These may start with `~` or a variable. */
  cliFolders: string[];
  /** More paths to hide. */
  hidden: string[];
  /** Paths that are readable even inside a hidden folder. */
  reads: string[];
  writes: string[];
  /** The folder for package caches. With none, there is no network either. */
  cache?: string;
  /** Allowed besides the registries, as `hostKey` words them. */
  hosts: string[];
  /** The commit whose lockfiles name the project's registries. */
  lockfiles: { repo: string; ref: string };
  /** Ports on this machine that no answer opens. */
  closedPorts: number[];
  /** Whether the person can reach the servers that commands start. */
  sharesPorts?: boolean;
}

export type SandboxWorktree = Pick<SandboxSpec, 'root' | 'git'> & Partial<Pick<SandboxSpec, 'lockfiles'>>;

export const worktreesIn = (spec: SandboxSpec): SandboxWorktree[] => [spec, ...(spec.others ?? [])];

export const rootsOf = (spec: SandboxSpec) => worktreesIn(spec).map(({ root }) => root);

export interface GitAccess {
  /** git's own folder for the worktree. */
  gitFolder: string;
  /** The ref whose log keeps the commits that are on no branch of the job's. */
  leftRef?: string;
}

/** What commands may do with a path and all that is below it, unless a longer path says otherwise. */
export interface Place {
  path: string;
  access: 'none' | 'read' | 'write';
  /** What is shown there, if that is not the path's own content. */
  source?: string;
}

/** A sandbox that is running. */
export interface Container {
  /** Runs the command that follows it inside. */
  enter: string[];
  /** A process in its network namespace. Undefined where it shares this machine's loopback. */
  pid?: number;
  /** Ends every process in it. */
  close(): Promise<void>;
}

/** The same with nothing to write but its /tmp, and no network. git reads the worktree's own folder. */
export function asReadOnly(whole: SandboxSpec): SandboxSpec {
  const { git: _git, cache: _cache, ...spec } = whole;
  const gitFolders = worktreesIn(whole).flatMap(({ git }) => (git ? followCommondir(git.gitFolder) : []));
  const reads = [...spec.reads, ...spec.writes, ...gitFolders];
  const others = spec.others?.map(({ root }) => ({ root }));
  return { ...spec, isReadOnly: true, others, reads, writes: [], sharesPorts: false };
}
