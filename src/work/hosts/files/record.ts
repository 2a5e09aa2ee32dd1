// A job on another host has its worktree twice: there, where its runs are, and here, where it is reviewed and committed.
// The one here notes where the other is, and how both stood when they last agreed.
import { join } from 'node:path';
import { readIfFile } from '../../../lib/read-if-file.ts';
import type { WorktreeState } from '../../../system/git/transfer/state.ts';
import { findPrivateFolder, privateFolder } from '../../../system/git/worktree.ts';
import { replaceFile } from '../../../system/home/durable.ts';

export interface CopyRecord {
  machine: string;
  /** The latest state that both have come from. */
  base: WorktreeState;
  /** While they are being brought to agree: what the base is once this side, or the other too, has taken the step `id`. */
  step?: { id: string; afterHere: WorktreeState; afterBoth: WorktreeState };
  /** git's own folder for the worktree there. */
  gitFolder: string;
  /** How much of its reflog has been read. */
  moveCount: number;
  /** The number there of the last checkpoint that has been fetched. */
  checkpointCount: number;
  /** The commits on no branch that have been fetched. */
  left: string[];
  /** Why the work there cannot be committed. */
  objection?: string | null;
  /** That is a clone inside it, whose files are only there. */
  hasClone?: boolean;
  /** Whether it has the files that `.worktreeinclude` lists. */
  hasCopies?: boolean;
}

const NAME = 'muxcrew-host.json';

/** Null once it has left its host, and undefined if it has never been on one. */
export function readRecord(worktree: string): CopyRecord | null | undefined {
  const folder = findPrivateFolder(worktree);
  const content = folder && readIfFile(join(folder, NAME));
  return content ? JSON.parse(content.toString()) : undefined;
}

export function writeRecord(worktree: string, record: CopyRecord | null): void {
  const text = JSON.stringify(record);
  if (text !== JSON.stringify(readRecord(worktree))) replaceFile(join(privateFolder(worktree), NAME), text);
}
