import { stripVTControlCharacters } from 'node:util';
import { Refusal } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import { clockTime } from '../../lib/time/periods.ts';
import type { Checkout } from '../../system/git/run.ts';
import { runInTime } from '../../system/process/time-limit.ts';

const PAGE_SIZE = 100;
const MOST_PAGES = 100;
const CALL_MS = 60_000;
const PLAIN = {
  GH_PROMPT_DISABLED: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
  GH_FORCE_TTY: '',
  CLICOLOR_FORCE: '0',
  NO_COLOR: '1',
};

/** gh fills this in from the checkout's remotes, as it does for its own commands. */
export const THIS_REPOSITORY = '{owner}/{repo}';

export class RateLimit extends Refusal {
  readonly until: Date;

  constructor(until: Date) {
    super('unavailable', `GitHub's rate limit is reached. Try again after ${clockTime(until)}.`);
    this.until = until;
  }
}

/** Runs the person's own gh, whose login we never see. */
export async function gh({ path, env }: Checkout, args: string[], { input = '', timeout = CALL_MS } = {}) {
  const result = await runInTime('gh', args, {
    cwd: path,
    env: { ...env, ...PLAIN },
    extendEnv: false,
    input,
    timeout,
    reject: false,
  });
  if (result.code === 'ENOENT')
    throw new Refusal('unavailable', 'This needs the GitHub CLI. Install gh, then run: gh auth login');
  const fault =
    result.failed &&
    new Refusal(
      'unavailable',
      `gh ${args[0]} failed: ${shorten(result.stderr.trim() || result.shortMessage || '', 1000)}`,
    );
  return { stdout: result.stdout, fault };
}

/** The body of one call of the REST API. */
async function fetchText(checkout: Checkout, route: string, flags: string[] = [], input?: string): Promise<string> {
  const { stdout, fault } = await gh(checkout, ['api', '--include', ...flags, route], { input });
  const [, head = '', content = ''] = /^(.*?)\r?\n\r?\n(.*)$/s.exec(stdout) ?? [];
  if (!fault) return content;

  const header = (name: string) => Number(new RegExp(`^${name}: (\\d+)`, 'im').exec(head)?.[1]);
  if (header('retry-after') > 0) throw new RateLimit(new Date(Date.now() + 1000 * header('retry-after')));
  if (header('x-ratelimit-remaining') === 0) throw new RateLimit(new Date(1000 * header('x-ratelimit-reset')));
  // GitHub asks for a minute's rest after a secondary limit that names no time.
  if (/rate limit/i.test(fault.message)) throw new RateLimit(new Date(Date.now() + 60_000));
  throw fault;
}

/** A text that may hold escape sequences, without them. A recent gh gives those only if told to, and an old one has no such flag. */
export async function fetchLog(checkout: Checkout, route: string): Promise<string> {
  const flag = '--allow-escape-sequences';
  const { stdout: help } = await gh(checkout, ['api', '--help']);
  return stripVTControlCharacters(await fetchText(checkout, route, help.includes(flag) ? [flag] : []));
}

/** `method` goes with a `body`. */
export async function fetchOne<Answer>(
  checkout: Checkout,
  route: string,
  body?: object,
  method = 'POST',
): Promise<Answer> {
  return JSON.parse(
    await fetchText(checkout, route, body && ['--method', method, '--input', '-'], JSON.stringify(body)),
  );
}

/** Every item of a list, fetched a page at a time for as long as the caller goes on. Some lists are under a `key`. */
export async function* fetchEach<Item>(checkout: Checkout, route: string, key?: string): AsyncGenerator<Item> {
  for (let page = 1; page <= MOST_PAGES; page++) {
    const query = `${route.includes('?') ? '&' : '?'}per_page=${PAGE_SIZE}&page=${page}`;
    const answer = JSON.parse(await fetchText(checkout, route + query));
    const items: Item[] = key ? answer[key] : answer;
    yield* items;
    if (items.length < PAGE_SIZE) return;
  }
  throw new Refusal(
    'invalid',
    `GitHub has over ${MOST_PAGES * PAGE_SIZE} of these. Narrow the request, with a label for example.`,
  );
}

export async function fetchAll<Item>(checkout: Checkout, route: string, key?: string): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of fetchEach<Item>(checkout, route, key)) all.push(item);
  return all;
}
