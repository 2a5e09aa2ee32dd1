import type { Place } from '../../system/sandbox/spec.ts';

export const MODES = ['reviewed', 'auto-edit', 'sandboxed', 'full-auto'] as const;

export type Mode = (typeof MODES)[number];

/** What a tool call would do, in terms that no engine owns. */
export type Action =
  | { kind: 'command'; command: string; cwd?: string }
  | { kind: 'edit'; paths: string[]; diff: string }
  /** `filter` marks a search, and is its pattern for the names of files, if it has one. */
  | { kind: 'read'; paths: string[]; filter?: string }
  /** Touches nothing outside the conversation, like a to-do list. */
  | { kind: 'internal' }
  | { kind: 'other'; tool: string; details: string };

/** Something that needs no asking. Only a `pattern` can hold a wildcard. */
export type Rule =
  | { type: 'command'; command: string }
  | { type: 'pattern'; pattern: string }
  | { type: 'tool'; tool: string }
  | { type: 'host'; host: string }
  | { type: 'edits' };

/** A folder's path ends in a slash. A search passes over what is ignored, unless its filter names that. */
export interface PrivatePath {
  path: string;
  isIgnored: boolean;
}

/** What holds in the worktree of one repository. */
export type Worktree = Pick<Policy, 'root' | 'rules' | 'neverWrite' | 'askBefore'>;

/** How a runner answers its agent. */
export interface Policy {
  mode: Mode;
  /** The folder that the run may change. */
  root: string;
  /** The worktrees of the job's other repositories, which it may change too, each under its own rules. */
  others?: Worktree[];
  /** muxcrew's home, which holds the person's token. */
  home: string;
  /** What `~` means to the agent's shell. */
  userHome: string;
  rules: Rule[];
  /** What config adds to the guards: commands by their first words, and paths as in `.gitignore`. */
  alwaysAsk?: string[];
  neverWrite?: string[];
  /** Commands that the CLI's settings forbid, by their first words. */
  neverRun?: string[];
  /** Paths that the CLI's settings want asked about, as in `.gitignore`. */
  askBefore?: { kind: 'read' | 'edit'; pattern: string }[];
  /** Folders that commands can read, and file tools only after asking. */
  guardedFolders?: string[];
  /** Set if commands run in the sandbox: what they can see, and their /tmp. */
  sandbox?: { places: Place[]; temporary: string };
  isReadOnly?: boolean;
  /** A read-only run that may use the web all the same. */
  canBrowse?: boolean;
  /** Whether the server named muxcrew is this run's own, and not one that the person has under that name. */
  hasOwnTools?: boolean;
  /** Folders besides the root that it may read. */
  readable?: string[];
  /** Files and folders, by their paths from the root, that it reads only after asking. */
  privatePaths?: PrivatePath[];
  /** Its agent's tool list, outside which it is refused everything, and the tools that it is refused in any case. */
  tools?: string[];
  deniedTools?: string[];
  /** How long a request waits for a person before it is refused. */
  askLimitMs?: number;
  /** Nobody can be asked, so whatever would be is refused. */
  isUnattended?: boolean;
}

export type Judgement =
  | { verdict: 'allow' }
  | { verdict: 'refuse'; reason: string }
  /** `rule` is what "always allow" would add, and `prefix` the same for any arguments. A guarded request has neither. `isBeside` says that it is about another of the job's repositories. */
  | { verdict: 'ask'; guard?: string; rule?: Rule; prefix?: string; isBeside?: boolean; leaves?: Leaving[] };

/** A part of a command line that can only work outside the sandbox. */
export interface Leaving {
  /** Its words, as far as the text tells them. */
  words: string[];
  isWhole: boolean;
}

/** A guard's objection to a call. It can only make the answer stricter. */
export type Objection = { refuse: string } | { ask: string; leaves?: Leaving[] };

export const worktreesOf = (policy: Policy): Worktree[] => [policy, ...(policy.others ?? [])];

/** Whether it is the sandbox that keeps commands from doing harm, and not a question before each. */
export const reliesOnSandbox = ({ mode, sandbox }: Policy) =>
  sandbox !== undefined && (mode === 'sandboxed' || mode === 'full-auto');
