export const MODES = ['reviewed', 'auto-edit', 'full-auto'] as const;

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

/** Something that needs no asking. Only a `pattern`, which a person writes in config, can hold a wildcard. */
export type Rule =
  | { type: 'command'; command: string }
  | { type: 'pattern'; pattern: string }
  | { type: 'tool'; tool: string }
  | { type: 'edits' };

/** A folder's path ends in a slash. A search passes over what is ignored, unless its filter names that. */
export interface PrivatePath {
  path: string;
  isIgnored: boolean;
}

/** How a runner answers its agent. */
export interface Policy {
  mode: Mode;
  /** The folder that the run may change. */
  root: string;
  /** muxcrew's home, which holds the person's token. */
  home: string;
  /** What `~` means to the agent's shell. */
  userHome: string;
  rules: Rule[];
  /** What config adds to the guards: commands by their first words, and paths as in `.gitignore`. */
  alwaysAsk?: string[];
  neverWrite?: string[];
  isReadOnly?: boolean;
  /** A read-only run that may use the web all the same. */
  canBrowse?: boolean;
  /** Whether the server named muxcrew is this run's own, and not one that the person has under that name. */
  hasOwnTools?: boolean;
  /** Folders besides the root that it may read. */
  readable?: string[];
  /** Files and folders under the root that it reads only after asking. */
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
  /** `rule` is what "always allow" would add. A guarded request has none. */
  | { verdict: 'ask'; guard?: string; rule?: Rule };

/** A guard's objection to a call. It can only make the answer stricter. */
export type Objection = { refuse: string } | { ask: string };
