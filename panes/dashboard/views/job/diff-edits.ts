import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { can } from '../../../../src/clients/shared/actions.ts';
import { lineInNewFile } from '../../../../src/clients/shared/line-comments.ts';
import type { Hunk, PatchedFile } from '../../../../src/lib/patch/read.ts';
import { Refusal } from '../../../../src/lib/refusal.ts';
import { plural } from '../../../../src/lib/text/quantities.ts';
import { isInside } from '../../../../src/system/home/inside.ts';
import { confirm } from '../../dialogs/prompt.ts';
import { KEYS } from '../../keys.ts';
import type { Action, Job, Ui } from '../../ui.ts';
import type { Row } from './patch.ts';

/** What the person can do to the file at the diff's cursor. The keys are always taken, lest one discard the job. */
export function editActions(ui: Ui, job: Job | undefined, row: Row | undefined, isPartial: boolean): Action[] {
  const at = (task: (job: Job, row: Row) => unknown) => () => job && row && task(job, row);
  const drop = (isFile: boolean) =>
    at((job, row) => {
      if (isPartial) throw new Refusal('conflict', `Drop from the whole diff, which ${KEYS.filter} shows.`);
      askToDrop(ui, job, row.file, !isFile && row.kind === 'line' && !row.file.isWhole ? row.hunk : undefined);
    });
  const hint = (words: string) => (job && row && can(job, 'drop') && !isPartial ? words : undefined);
  return [
    {
      keys: KEYS.edit,
      label: 'Open $EDITOR at this line',
      hint: hint('edit'),
      run: at((job, row) => edit(ui, job, row)),
    },
    { keys: KEYS.remove, label: 'Drop this hunk from the job', hint: hint('drop hunk'), run: drop(false) },
    { keys: KEYS.removeFile, label: 'Drop this file from the job', hint: hint('drop file'), run: drop(true) },
  ];
}

function askToDrop(ui: Ui, { id }: Job, file: PatchedFile, hunk: Hunk | undefined): void {
  const changed = hunk?.lines.filter(({ mark }) => mark !== ' ') ?? [];
  const what = hunk ? `${plural(changed.length, 'changed line')} of ${file.name}` : file.name;
  const question = `${what}\n\nNo agent runs. The job is checked again, and an undo brings this back.`;
  confirm(ui, `Drop this ${hunk ? 'hunk' : 'file'} from the job?`, question, async () => {
    const { dropped } = await ui.call('jobs.drop', { id, paths: [file.name], hunk: hunk?.text, env: ui.host.env });
    ui.say(dropped.warning ?? `Dropped ${what}.`);
  });
}

async function edit(ui: Ui, { id, worktree }: Job, row: Row): Promise<void> {
  const path = join(worktree ?? '', row.file.name);
  if (!worktree || !existsSync(path)) throw new Refusal('missing', `The job's worktree has no file ${row.file.name}.`);
  // A link may lead to any of the person's own files.
  if (!lstatSync(path).isFile() || !isInside(realpathSync(path), realpathSync(worktree)))
    throw new Refusal('invalid', `${row.file.name} is no plain file.`);
  const [first] = row.file.hunks;
  const line = row.kind === 'line' ? lineInNewFile(row.hunk, row.index) : first && lineInNewFile(first, 0);
  await ui.lendTerminal(() => ui.host.editFile(path, line));
  await ui.call('jobs.takeEdits', { id });
}
