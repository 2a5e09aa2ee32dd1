import { and, eq } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Project } from '../../core/projects/tables.ts';
import { frame } from '../../knowledge/agents/quote-outside-text.ts';
import { Refusal } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Checkout } from '../../system/git/run.ts';
import { selectTasks } from '../jobs/find.ts';
import { jobs } from '../jobs/tables.ts';
import { fileJob } from '../tasks/create-with-defaults.ts';
import { FIELDS } from '../tasks/fields.ts';
import { tasks } from '../tasks/tables.ts';
import { fetchEach, fetchOne, THIS_REPOSITORY } from './gh.ts';

interface Issue {
  number: number;
  title: string;
  body: string | null;
  html_url: string;
  user: { login: string } | null;
  pull_request?: object;
}

export interface Wanted {
  /** With none, the open ones, oldest first. */
  numbers: number[];
  labels: string[];
  limit: number;
  engine?: string;
}

/** Files issues in the backlog, each of them once for all time. */
export function importIssues(context: AgentContext, project: Project, repo: Checkout, wanted: Wanted) {
  return context.inWorktree(`import ${project.id}`, async () => {
    const ids: string[] = [];
    let known = 0;
    for await (const { number, title, body, html_url: source, user } of issuesOf(repo, wanted)) {
      const isImported = and(eq(jobs.projectId, project.id), eq(tasks.source, source));
      if ((await selectTasks(context.store.db, isImported)).length > 0) known++;
      else if (ids.length === wanted.limit) return { ids, known, hasMore: true };
      else {
        const report = {
          kind: 'issue',
          name: `#${number}, by ${user?.login ?? 'a deleted account'}`,
          text: `${title}\n\n${body ?? ''}`,
        };
        const brief = `Resolve the issue ${source}, which somebody else has written.\n\n${frame([report])}`;
        const wishes = {
          title: shorten(title, FIELDS.title.longest - 1),
          brief,
          engine: wanted.engine,
          backlog: true,
          outside: true,
          env: repo.env,
        };
        ids.push(await fileJob(context, project, wishes, { source }));
      }
    }
    return { ids, known, hasMore: false };
  });
}

async function* issuesOf(repo: Checkout, { numbers, labels }: Wanted): AsyncGenerator<Issue> {
  const route = `repos/${THIS_REPOSITORY}/issues`;
  for (const number of numbers) {
    const issue = await fetchOne<Issue>(repo, `${route}/${number}`);
    if (issue.pull_request) throw new Refusal('invalid', `#${number} is a pull request. Name an issue.`);
    yield issue;
  }
  if (numbers.length > 0) return;
  const query = new URLSearchParams({
    state: 'open',
    direction: 'asc',
    ...(labels.length > 0 && { labels: labels.join() }),
  });
  // GitHub lists pull requests among the issues.
  for await (const issue of fetchEach<Issue>(repo, `${route}?${query}`)) if (!issue.pull_request) yield issue;
}
