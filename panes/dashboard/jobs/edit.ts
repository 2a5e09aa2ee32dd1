import type { Input } from '../../../src/clients/shared/client.ts';
import { MODES } from '../../../src/engines/policy/types.ts';
import { TIER_CHOICES } from '../../../src/engines/tiers.ts';
import { Refusal } from '../../../src/lib/refusal.ts';
import { listIn } from '../../../src/lib/text/clip.ts';
import { parseDollars } from '../../../src/lib/text/quantities.ts';
import { PRIORITIES } from '../../../src/work/board/priorities.ts';
import { type Choice, pick, pickValue } from '../dialogs/picker.ts';
import { prompt } from '../dialogs/prompt.ts';
import type { Ui } from '../ui.ts';

const DEFAULT = 'default';

/** Offers what `muxcrew edit` can change. */
export async function editJob(ui: Ui, id: string): Promise<void> {
  const { env } = ui.host;
  const job = await ui.call('jobs.get', { id });

  async function save(changes: Omit<Input<'jobs.edit'>, 'id'>): Promise<void> {
    await ui.call('jobs.edit', { id, env, ...changes });
    ui.say('Changed.');
  }
  const typed = (label: string, text: string, submit: (text: string) => unknown, help?: string): Choice => ({
    label,
    note: text,
    run: () => prompt(ui, { title: label, text, help, submit: (typed) => typed === text || submit(typed) }),
  });
  const picked = <Value extends string>(
    label: string,
    now: string,
    values: () => Promise<readonly Value[]> | readonly Value[],
    submit: (value: Value) => unknown,
  ): Choice => ({
    label,
    note: now,
    run: async () => pickValue(ui, label, await values(), now, submit),
  });
  const engines = async () =>
    (await ui.call('engines.list', { env })).flatMap((engine) => (engine.usable ? engine.id : []));

  pick(ui, `Edit: ${job.title}`, [
    typed('Title', job.title, (title) => save({ title })),
    {
      label: 'Brief',
      note: 'in $EDITOR',
      run: async () => save({ brief: await ui.stepAside(() => ui.host.editText(job.brief, 'brief.md')) }),
    },
    picked(
      'Priority',
      job.priority,
      () => PRIORITIES,
      (priority) => save({ priority }),
    ),
    picked('Engine', job.engine, engines, (engine) => save({ engine })),
    picked(
      'Tier',
      job.tier ?? DEFAULT,
      () => [DEFAULT, ...TIER_CHOICES] as const,
      (tier) => save({ tier: tier === DEFAULT ? null : tier }),
    ),
    typed(
      'Model',
      job.model ?? '',
      (model) => save({ model: model.trim() || null }),
      "Empty for the engine's default.",
    ),
    picked(
      'Mode',
      job.mode,
      () => MODES,
      (mode) => save({ mode }),
    ),
    typed(
      'After',
      job.after.join(' '),
      (ids) => save({ after: listIn(ids) }),
      'The ids of the jobs that must land before it starts.',
    ),
    typed('Check', job.checkCommand ?? '', (check) => save({ check })),
    typed(
      'Budget',
      String(job.budgetUsd ?? ''),
      (text) => save({ budget: readBudget(text) }),
      'In dollars. Empty for none of its own.',
    ),
  ]);
}

function readBudget(text: string): number | null {
  const budget = text.trim() ? parseDollars(text) : null;
  if (budget === undefined) throw new Refusal('invalid', 'That is no amount of dollars. Write it like 2.50.');
  return budget;
}
