import { messageOf, Refusal } from '../../lib/refusal.ts';

/** What Postgres refuses for the data's sake is the person's to mend. */
export function explain(error: unknown): unknown {
  const { code = '', detail = '' } = ((error as Error).cause ?? error) as { code?: string; detail?: string };
  if (code === '55P03')
    return new Refusal(
      'unavailable',
      'Something is reading its tables, such as a backup. Try again when that is done.',
    );
  if (code === '23503') return explainReference(detail);
  return /^(22|23|42|54)/.test(code)
    ? new Refusal('invalid', `Postgres refused it, and nothing was changed: ${messageOf(error)}. ${detail}`.trim())
    : error;
}

/** A server that speaks another language has its own detail passed on. */
function explainReference(detail: string): Refusal {
  const [, field = '', id, cause, model] =
    /^Key \("?(\w+)"?\)=\((-?\d+)\) is (not present|still referenced) \w+ table "(\w+)"/.exec(detail) ?? [];
  const refuse = (why: string, fields?: Record<string, string>) =>
    new Refusal('conflict', `That would leave a reference to no row. ${why}`, fields);
  if (!cause) return refuse(detail);
  if (cause === 'still referenced') return refuse(`First change or delete each ${model} that points at row ${id}.`);
  return refuse(`${field} is ${id}, and there is no such ${model}.`, {
    [`values.${field}`]: `This ${model} is no longer there. Choose another.`,
  });
}
