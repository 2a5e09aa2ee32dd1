import type { ReactNode } from 'react';
import type { Hunk, PatchedFile } from '../../../../lib/patch/read.ts';
import { oneLine } from '../../../../lib/text/visible.ts';
import { to } from '../../data/url.ts';
import { Action } from '../../parts/actions.tsx';

/** Whose diff it is, and what can be done from it. */
export interface DiffScope {
  id: string;
  sinceReview: boolean;
  sinceStart: boolean;
  takesComments: boolean;
  canDrop: boolean;
  canEdit: boolean;
}

/** Undefined for a file that the page's editor could not open. */
export function editorAddress({ id, canEdit }: DiffScope, { name, isText }: PatchedFile, line?: number) {
  return canEdit && isText ? to('/files', { job: id, path: name, line: line?.toString() }) : undefined;
}

interface DropProps {
  scope: DiffScope;
  file: PatchedFile;
  hunk?: Hunk;
  children: ReactNode;
}

export function Drop({ scope: { id, canDrop }, file, hunk, children }: DropProps) {
  const what = `${hunk ? 'this hunk of ' : ''}${oneLine(file.name)}`;
  return (
    canDrop && (
      <Action
        label={`Drop ${what}`}
        question={`Drop ${what} from the job? No agent runs. It is checked again, and Undo brings this back.`}
        run={(send) => send('jobs.drop', { id, paths: [file.name], hunk: hunk?.text })}
      >
        {children}
      </Action>
    )
  );
}
