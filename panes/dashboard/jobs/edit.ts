import { Refusal } from '../../../src/lib/refusal.ts';
import { listIn } from '../../../src/lib/text/clip.ts';
import { parseDollars } from '../../../src/lib/text/quantities.ts';
import { withBothChanges, withBothVersions } from '../../../src/lib/text/two-versions.ts';
import { ALL_FIELDS, type Field, type FieldName, shownValue } from '../../../src/work/tasks/fields.ts';
import { type Choice, pick, pickValue } from '../dialogs/picker.ts';
import { prompt } from '../dialogs/prompt.ts';
import type { Ui } from '../ui.ts';

const DEFAULT = 'default';

/** Briefs that were refused, by job, with the brief that each began from. */
const refused = new Map<string, { text: string; from: string }>();

/** Offers what `muxcrew edit` can change. The host has an action of its own, which moves a job at work too. */
export async function editJob(ui: Ui, id: string): Promise<void> {
  const { env } = ui.host;
  const job = await ui.call('jobs.get', { id });

  async function save(changes: object): Promise<void> {
    const was = Object.fromEntries(Object.keys(changes).map((name) => [name, shownValue(job, name)]));
    await ui.call('jobs.edit', { id, env, ...changes, was });
    ui.say('Changed.');
  }
  const usableEngines = async () =>
    (await ui.call('engines.list', { env })).flatMap((engine) => (engine.usable ? engine.id : []));

  function choiceFor([name, field]: [FieldName, Field]): Choice {
    const { label, type, canUnset } = field;
    const now = [shownValue(job, name) ?? []].flat().join(' ');
    if (type === 'switch')
      return { label, note: now === 'true' ? 'yes' : 'no', run: () => save({ [name]: now !== 'true' }) };
    if (typeof type === 'string' && name !== 'engine') {
      const help = `${field.help}${canUnset ? '; empty for the default' : ''}`;
      const submit = (typed: string) => typed === now || save({ [name]: read(field, typed) });
      return { label, note: now, run: () => prompt(ui, { title: label, text: now, help, submit }) };
    }
    const values = async () => (typeof type === 'string' ? usableEngines() : [...(canUnset ? [DEFAULT] : []), ...type]);
    const submit = (value: string) => save({ [name]: value === DEFAULT ? null : value });
    return {
      label,
      note: now || DEFAULT,
      run: async () => pickValue(ui, label, await values(), now || DEFAULT, submit),
    };
  }

  async function editBrief(): Promise<void> {
    const { text, from } = refused.get(id) ?? { text: job.brief, from: job.brief };
    const start =
      from === job.brief ? text : (withBothChanges(text, from, job.brief) ?? withBothVersions(text, job.brief));
    const brief = await ui.lendTerminal(() => ui.host.editText(start, 'brief.md'));
    if (brief.trim()) refused.set(id, { text: brief, from: job.brief });
    else refused.delete(id);
    await save({ brief });
    refused.delete(id);
  }
  pick(
    ui,
    `Edit: ${job.title}`,
    ALL_FIELDS.filter(([name]) => name !== 'host')
      .map(choiceFor)
      .toSpliced(1, 0, { label: 'Brief', note: 'in $EDITOR', run: editBrief }),
  );
}

function read({ type, canUnset }: Field, typed: string): unknown {
  if (canUnset && !typed.trim()) return null;
  if (type !== 'dollars') return type === 'ids' ? listIn(typed) : typed;
  const usd = parseDollars(typed);
  if (usd === undefined) throw new Refusal('invalid', 'That is no amount of dollars. Write it like 2.50.');
  return usd;
}
