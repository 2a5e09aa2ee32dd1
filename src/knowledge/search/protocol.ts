// What the daemon and the indexer's process say to each other.

import type { RefusalCode } from '../../lib/refusal.ts';
import type { Checkout } from '../../system/git/run.ts';
import type { Readers } from '../documents/formats.ts';

export interface Source {
  projectId: string;
  folder: Checkout;
  isSpace: boolean;
  neverWrite: string[];
  readers: Readers;
  /** Reads even the files that have not changed. */
  afresh?: boolean;
}

export interface ModelSource {
  /** Where a download goes. */
  models: string;
  folder?: string;
  endpoint?: string;
}

export interface Question {
  projectId: string;
  text: string;
  limit: number;
  by: 'both' | 'words' | 'meaning';
  /** How many chunks the project has. */
  total: number;
}

export interface Hit {
  path: string;
  startLine: number;
  endLine: number;
  score: number;
  place: string | null;
  symbol: string | null;
  text: string;
}

export interface Progress {
  phase: 'files' | 'model' | 'vectors';
  done: number;
  total: number;
}

export type Report = (progress: Progress) => void;

export interface Methods {
  scan(source: Source): Promise<number>;
  embed(input: { projectId: string; model: ModelSource; mayDownload: boolean }): Promise<void>;
  /** `fault` says why only words were used. */
  query(input: Question & { model: ModelSource }): Promise<{ hits: Hit[]; fault?: string }>;
  /** Refuses a document that cannot be read. */
  inspect(input: { name: string; path: string; readers: Readers }): Promise<void>;
}

export interface Request {
  id: number;
  method: keyof Methods;
  input: never;
}

export type Reply =
  | { id: number; result?: unknown; refusal?: { code: RefusalCode; message: string } }
  | { projectId: string; progress: Progress };
