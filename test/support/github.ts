import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export const HOST = 'github.localhost';

/** The part of GitHub's API that muxcrew uses, for the repository acme/shop. gh talks plain HTTP to `HOST`, through its proxy. */
export class GitHubStandIn {
  issues = [];
  pulls = [];
  /** Lists by the end of their route, such as `pulls/1/comments`. */
  lists = {};
  requests = [];
  isLimited = false;
  tipOf: (branch: string) => string;
  private server = createServer(async (request, response) => {
    const url = new URL(request.url);
    const body = await text(request);
    this.requests.push(`${request.method} ${url.pathname}${url.search}`);
    const answer = this.isLimited ? { message: 'API rate limit exceeded' } : this.answer(url, body && JSON.parse(body));
    const limits = {
      'x-ratelimit-remaining': this.isLimited ? 0 : 4999,
      'x-ratelimit-reset': Math.ceil(Date.now() / 1000) + 600,
    };
    response.writeHead(this.isLimited ? 403 : answer ? 200 : 404, {
      'content-type': typeof answer === 'string' ? 'text/plain' : 'application/json',
      ...limits,
    });
    response.end(typeof answer === 'string' ? answer : JSON.stringify(answer ?? { message: 'Not Found' }));
  });

  /** Gives the environment that points gh here. */
  async start() {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    const proxy = `http://127.0.0.1:${this.server.address().port}`;
    return {
      GH_HOST: HOST,
      GH_TOKEN: 'dummy',
      HTTP_PROXY: proxy,
      HTTPS_PROXY: proxy,
      GH_TELEMETRY: 'false',
      DO_NOT_TRACK: '1',
    };
  }

  close() {
    this.server.close();
  }

  private answer({ pathname, searchParams }, body) {
    if (pathname === '/graphql')
      return { data: { repository: { name: 'shop', owner: { login: 'acme' }, defaultBranchRef: { name: 'main' } } } };
    if (pathname === '/repos/acme/shop') return { full_name: 'acme/shop' };
    const route = pathname.replace('/repos/acme/shop/', '');
    const [size, page] = [Math.min(100, searchParams.get('per_page') ?? 30), searchParams.get('page') ?? 1];
    const paged = (items = []) => items.slice((page - 1) * size, page * size);
    const [, kind, number] = /^(issues|pulls)\/(\d+)$/.exec(route) ?? [];
    const found = kind && this[kind].find((one) => one.number === Number(number));
    if (kind) return kind === 'pulls' ? { ...found, head: { sha: this.tipOf(found.head.split(':')[1]) } } : found;
    if (route === 'issues')
      return paged(this.issues.filter(({ label }) => [null, label].includes(searchParams.get('labels'))));
    if (route === 'pulls' && !body)
      return this.pulls.filter(({ head, state }) => head === searchParams.get('head') && state === 'open');
    if (route === 'pulls') {
      const number = this.pulls.length + 1;
      this.pulls.push({
        ...body,
        number,
        state: 'open',
        merged: false,
        html_url: `http://${HOST}/acme/shop/pull/${number}`,
      });
      return this.pulls.at(-1);
    }
    if (route.endsWith('/check-runs')) return { check_runs: paged(this.lists[route]) };
    if (route.endsWith('/status')) return { statuses: paged(this.lists[route]) };
    return /^pulls\/\d+\/(comments|reviews)$/.test(route) ? paged(this.lists[route]) : this.lists[route];
  }
}
