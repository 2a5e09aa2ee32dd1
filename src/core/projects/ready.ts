import type { Environment } from '../../system/process/environment.ts';

/** What a set-up has depended on, besides its settings and its environment. */
export interface SetupUse {
  /** The tracked files and folders that it has read or changed. Null if any commit but its own would give another result. */
  paths: string[] | null;
  /** Whether it is the package manager's own install, which looks for new files only where it has read others. */
  isInstall: boolean;
}

/** A checkout whose set-up runs before a job or a merge asks for it. */
export interface Ready {
  projectId: string;
  path: string;
  port: number;
  /** Names the settings, the environment and the copied files that it was made with. */
  conditions: string;
  env: Environment;
  commit: string;
  /** Set once its set-up has passed. */
  made?: { at: Date; bytes: number; use: SetupUse; warnings: string[] };
  /** When a new job was given its id. */
  promisedAt?: number;
  /** Stops its set-up, tears it down and deletes it. The caller must not hold its folder's lock. */
  remove(): Promise<void>;
}

/** By the id of the job that each is for, which need not exist yet. A merge's check folder is there by its name. */
export type ReadyWorktrees = Map<string, Ready>;
