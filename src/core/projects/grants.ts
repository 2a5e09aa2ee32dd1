import { and, eq, isNull, or } from 'drizzle-orm';
import type { Rule } from '../../engines/policy/types.ts';
import type { Db } from '../../system/db/store.ts';
import type { Settings } from './settings.ts';
import { grants } from './tables.ts';

/** All that a job's agent may do without asking. In `reviewed`, only the person's own answers count. */
export async function rulesFor(
  db: Db,
  job: { id: string; projectId: string },
  settings: Settings,
  host: string,
): Promise<Rule[]> {
  const granted = await db
    .select({ rule: grants.rule })
    .from(grants)
    .where(
      and(
        or(and(eq(grants.projectId, job.projectId), isNull(grants.jobId)), eq(grants.jobId, job.id)),
        or(isNull(grants.host), eq(grants.host, host)),
      ),
    );
  const listed = settings.mode === 'reviewed' ? [] : settings.allow;
  return [...granted.map(({ rule }) => rule), ...listed.map((pattern): Rule => ({ type: 'pattern', pattern }))];
}

export function describeRule(rule: Rule): string {
  if (rule.type === 'edits') return 'edits in the worktree';
  if (rule.type === 'host') return `connections to ${rule.host}`;
  if (rule.type === 'tool') return `the tool ${rule.tool}`;
  return rule.type === 'command' ? rule.command : rule.pattern;
}
