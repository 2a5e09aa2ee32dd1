// What the daemon and the indexer's process say to each other.

import { z } from 'zod';
import type { RefusalCode } from '../../lib/refusal.ts';
import type { Checkout } from '../../system/git/run.ts';
import type { Part, Readers } from '../documents/formats.ts';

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

export const hitView = z.object({
  path: z.string(),
  startLine: z.int(),
  endLine: z.int(),
  line: z.int().describe('Where the name that was searched for is defined, or else the first line'),
  score: z.number(),
  place: z.string().nullable().describe('A page, a slide or a sheet, within which the lines are counted'),
  symbol: z.string().nullable(),
  text: z.string(),
});
export type Hit = z.infer<typeof hitView>;

export const progressView = z.object({ phase: z.enum(['files', 'model', 'vectors']), done: z.int(), total: z.int() });
export type Progress = z.infer<typeof progressView>;

export type Report = (progress: Progress) => void;

interface DocumentFile {
  name: string;
  path: string;
  readers: Readers;
}

export interface Methods {
  scan(source: Source): Promise<number>;
  embed(input: { projectId: string; model: ModelSource; mayDownload: boolean }): Promise<void>;
  /** `fault` says why only words were used. */
  query(input: Question & { model: ModelSource }): Promise<{ hits: Hit[]; fault?: string }>;
  extract(document: DocumentFile): Promise<Part[]>;
  /** Refuses a document that cannot be read, and sends none of its text. */
  inspect(document: DocumentFile): Promise<void>;
}

export interface Request {
  id: number;
  method: keyof Methods;
  input: never;
}

export type Reply =
  | { id: number; result?: unknown; refusal?: { code: RefusalCode; message: string } }
  | { projectId: string; progress: Progress };
