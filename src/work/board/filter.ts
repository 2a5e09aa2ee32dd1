import { and, eq, inArray, type SQL, sql } from 'drizzle-orm';
import { z } from 'zod';
import { conversations } from '../conversations/tables.ts';
import { isUnendedJob } from '../jobs/find.ts';
import { JOB_STATES } from '../jobs/states.ts';
import { jobs, jobTrigrams } from '../jobs/tables.ts';

export const jobFilter = z.object({
  search: z
    .string()
    .max(200, 'A search is limited to 200 characters.')
    .optional()
    .describe('Words that must all be in the id, title, brief, reason, engine or model'),
  states: z.array(z.enum(JOB_STATES)).max(100).optional(),
  engine: z.string().max(100).optional(),
});

export function jobsMatching({ search = '', states, engine }: z.output<typeof jobFilter>): SQL | undefined {
  const text = sql`concat_ws(' ', ${jobs.id}, ${jobs.title}, ${jobs.reason}, ${conversations.engine}, ${conversations.model}, ${conversations.brief})`;
  const words = search.match(/[^\s\0]+/g) ?? [];
  const ofConversation = and(
    ...words.map((word) => sql`${text} ~ ${inEitherCase(word)}`),
    engine === undefined ? undefined : eq(conversations.engine, engine),
  );
  return and(
    mayHave(words.join(' ')),
    ofConversation &&
      sql`exists (select from ${conversations} where ${conversations.id} = ${jobs.id} and ${ofConversation})`,
    states && inArray(jobs.state, states),
  );
}

/** Rules out most jobs that have ended by an index. One whose text is too long for that has only the trigram 0. */
function mayHave(words: string): SQL | undefined {
  if (!/[a-z0-9]{3}/i.test(words)) return undefined;
  const { jobId, trigrams } = jobTrigrams;
  return sql`${jobs.id} in (
    select ${jobs.id} from ${jobs} where ${isUnendedJob} union all
    select ${jobId} from ${jobTrigrams} where ${trigrams} @> (select trigrams_of(${words})) or ${trigrams} @> '{0}')`;
}

/** A pattern for just this word. In the C locale, Postgres itself knows the cases of ASCII letters only. */
function inEitherCase(word: string): string {
  const patterns = Array.from(word, (character) => {
    // A brief is stored as JSON.
    if (character === '"' || character === '\\') return `\\\\?\\${character}`;
    if (/^[!-/:-@[-`{-~]$/.test(character)) return `\\${character}`;
    return `[${character}${character.toLowerCase()}${character.toUpperCase()}]`;
  });
  return patterns.join('');
}
