import { messageOf } from '../../lib/refusal.ts';
import type { Checkout } from '../../system/git/run.ts';
import type { Pull } from '../tasks/tables.ts';
import { fetchAll, fetchLog, fetchOne, RateLimit } from './gh.ts';
import { routeOf } from './pulls.ts';

/** Something on a pull request that its agent could act on. */
export interface Remark {
  id: string;
  /** Its pull request's address. */
  url: string;
  name: string;
  text: string;
  isTrusted: boolean;
}

interface CheckRun {
  id: number;
  name: string;
  conclusion: string | null;
  html_url: string | null;
  output: { title: string | null; summary: string | null; text: string | null };
  app: { slug?: string } | null;
}

interface Status {
  id: number;
  context: string;
  state: string;
  description: string | null;
  target_url: string | null;
}

interface Comment {
  id: number;
  body: string | null;
  user: { login: string } | null;
  author_association: string;
  /** Of a review. */
  state?: string;
  /** Of a line comment. */
  pull_request_review_id?: number | null;
  path?: string;
  line?: number | null;
  original_line?: number;
}

const TRUSTED = ['OWNER', 'MEMBER', 'COLLABORATOR'];
const FAILED = ['failure', 'timed_out', 'error', 'startup_failure'];
const PASSED = ['success', 'neutral', 'skipped'];
const LOG_TAIL = 8000;

function stateOf(word: string | null) {
  if (word === null || word === 'pending') return 'pending';
  if (PASSED.includes(word)) return 'passed';
  // Any other word is final too, such as cancelled, stale or action_required. No change to the code mends those.
  return FAILED.includes(word) ? 'failed' : 'stopped';
}

/** The checks of its last commit, and a way to read the failures that are new. `where` follows their names. */
export async function readChecks(repo: Checkout, pull: Pull, where = '') {
  const { repository, pushed, head = pushed, seen } = pull;
  const route = `repos/${repository}/commits/${head}`;
  const runs = await fetchAll<CheckRun>(repo, `${route}/check-runs`, 'check_runs');
  const statuses = await fetchAll<Status>(repo, `${route}/status`, 'statuses');
  const all = [
    ...runs.map((run) => ({
      id: `check ${run.id}`,
      name: run.name,
      word: run.conclusion,
      url: run.html_url,
      read: () => outputOf(repo, repository, run),
    })),
    ...statuses.map((one) => ({
      id: `status ${one.id}`,
      name: one.context,
      word: one.state,
      url: one.target_url,
      read: async () => one.description ?? '',
    })),
  ];
  const checks: Pull['checks'] = all.map(({ name, word, url }) => ({ name, state: stateOf(word), url }));

  async function readFailures({ waitsForAll = true } = {}): Promise<Remark[]> {
    // One round deals with all of them, so it waits for the last.
    if (waitsForAll && checks.some(({ state }) => state === 'pending')) return [];
    const failures: Remark[] = [];
    for (const { id, name, word, read } of all)
      if (stateOf(word) === 'failed' && !seen.includes(id))
        failures.push({
          id,
          url: pull.url,
          name: `the failed check ${name}${where}`,
          text: await read(),
          isTrusted: true,
        });
    return failures;
  }
  // One failure often cancels the checks beside it, and those run again with its fix.
  const isSettled = checks.every(({ state }) => state !== 'failed' && state !== 'pending');
  const stopped = all
    .filter(({ word }) => stateOf(word) === 'stopped' && (isSettled || word !== 'cancelled'))
    .map(({ id, name, word, url }) => ({
      id,
      url: pull.url,
      text: `${name}${where}: ${word?.replace('_', ' ')}${url ? `\n${url}` : ''}`,
    }));
  return { checks, stopped, readFailures };
}

async function outputOf(repo: Checkout, repository: string, { id, output, app }: CheckRun): Promise<string> {
  // Actions put nothing in a check's output. A log can have expired.
  const log =
    app?.slug === 'github-actions' &&
    (await fetchLog(repo, `repos/${repository}/actions/jobs/${id}/logs`).catch((error) =>
      error instanceof RateLimit ? Promise.reject(error) : `Its log could not be read. ${messageOf(error)}`,
    ));
  return [output.title, output.summary, output.text, (log || '').slice(-LOG_TAIL)].filter(Boolean).join('\n');
}

/** Reviews and their line comments, as far as they are new. An approval asks for nothing. */
export async function readComments(repo: Checkout, pull: Pull, prefix = ''): Promise<Remark[]> {
  const { seen, url } = pull;
  const remarks: Remark[] = [];
  for (const kind of ['reviews', 'comments']) {
    for (const comment of await fetchAll<Comment>(repo, `${routeOf(pull)}/${kind}`)) {
      const { body, user, state = 'COMMENTED', path, line, original_line } = comment;
      const id = `${kind} ${comment.id}`;
      if (seen.includes(postedMark(kind === 'reviews' ? comment.id : comment.pull_request_review_id))) continue;
      if (seen.includes(id) || !body?.trim() || !['COMMENTED', 'CHANGES_REQUESTED'].includes(state)) continue;
      const place = path
        ? ` on ${[prefix + path, line ?? original_line].filter(Boolean).join(':')}`
        : prefix && ` on ${prefix}`;
      remarks.push({
        id,
        url,
        name: `${user?.login ?? 'a deleted account'}${place}`,
        text: body,
        isTrusted: TRUSTED.includes(comment.author_association),
      });
    }
  }
  return remarks;
}

/** A review that the person has posted from the job is no feedback for it. */
export const postedMark = (reviewId: number | null | undefined) => `posted ${reviewId}`;

interface Threads {
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
  nodes: {
    isResolved: boolean;
    path: string;
    line: number | null;
    originalLine: number | null;
    comments: { nodes: { body: string; author: { login: string } | null }[] };
  }[];
}

type ThreadsAnswer = { data: { repository: { pullRequest: { reviewThreads: Threads } } } };

const MOST_THREAD_PAGES = 5;
const THREADS = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved path line originalLine comments(first: 50) { nodes { body author { login } } } }
  } } }
}`;

/** The line comments that nobody has marked as resolved. Only GraphQL tells that. */
export async function readOpenThreads(repo: Checkout, { repository, number }: Pull) {
  const [owner, name] = repository.split('/');
  const remarks: Pick<Remark, 'name' | 'text'>[] = [];
  let after: string | null = null;
  for (let page = 0; page < MOST_THREAD_PAGES; page++) {
    const variables: object = { owner, name, number, after };
    const answer = await fetchOne<ThreadsAnswer>(repo, 'graphql', { query: THREADS, variables });
    const { nodes, pageInfo }: Threads = answer.data.repository.pullRequest.reviewThreads;
    for (const { isResolved, path, line, originalLine, comments } of nodes)
      for (const { body, author } of isResolved ? [] : comments.nodes) {
        const place = [path, line ?? originalLine].filter(Boolean).join(':');
        remarks.push({ name: `${author?.login ?? 'a deleted account'} on ${place}`, text: body });
      }
    if (!pageInfo.hasNextPage) break;
    after = pageInfo.endCursor;
  }
  return remarks;
}
