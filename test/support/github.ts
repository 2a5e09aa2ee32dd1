import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export const HOST = 'github.localhost';

/** The part of GitHub's API that muxcrew uses, for a person who may push to acme's repositories. gh talks plain HTTP to `HOST`, through its proxy. */
export class GitHubStandIn {
  issues = [];
  pulls = [];
  /** Lists by the end of their route, such as `pulls/1/comments`. */
  lists = {};
  requests = [];
  isLimited = false;
  /** A write to a route that matches is carried out, and answered with an error. */
  losesAnswerTo?: RegExp;
  /** By the pull request's number. */
  threads = {};
  tipOf: (branch: string, repository: string) => string;
  private server = createServer(async (request, response) => {
    const url = new URL(request.url);
    const body = await text(request);
    this.requests.push(`${request.method} ${url.pathname}${url.search}`);
    const answer = this.isLimited ? { message: 'API rate limit exceeded' } : this.answer(url, body && JSON.parse(body));
    if (body && this.losesAnswerTo?.test(url.pathname)) return void response.writeHead(502).end('{}');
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

  /** `head` is OWNER:BRANCH. */
  open(repository, fields) {
    const number = this.pulls.length + 1;
    const html_url = `http://${HOST}/${repository}/pull/${number}`;
    this.pulls.push({ ...fields, repository, number, state: 'open', merged: false, html_url });
    return this.pulls.at(-1);
  }

  private view(pull) {
    const [owner, ref] = pull.head.split(':');
    const source = `${owner}/${pull.repository.split('/')[1]}`;
    const repo = (full_name) => ({ full_name, clone_url: `http://${HOST}/${full_name}.git` });
    const head = { ref, sha: this.tipOf(ref, source), repo: repo(source) };
    return { user: { login: owner }, ...pull, head, base: { ref: pull.base, repo: repo(pull.repository) } };
  }

  private query({ name = 'shop', number }) {
    const reviewThreads = { nodes: this.threads[number] ?? [], pageInfo: { hasNextPage: false } };
    if (number) return { pullRequest: { reviewThreads } };
    return { name, owner: { login: 'acme' }, defaultBranchRef: { name: 'main' } };
  }

  private answer({ pathname, searchParams }, body) {
    if (pathname === '/graphql') return { data: { repository: this.query(body.variables ?? {}) } };
    const [, repository, route] = /^\/repos\/([^/]+\/[^/]+)\/?(.*)$/.exec(pathname) ?? [];
    if (!route) return repository && { full_name: repository, permissions: { push: repository.startsWith('acme/') } };
    const [size, page] = [Math.min(100, searchParams.get('per_page') ?? 30), searchParams.get('page') ?? 1];
    const paged = (items = []) => items.slice((page - 1) * size, page * size);
    const [, kind, number] = /^(issues|pulls)\/(\d+)$/.exec(route) ?? [];
    const pulls = this.pulls.filter((pull) => pull.repository === repository);
    const found = kind && (kind === 'pulls' ? pulls : this.issues).find((one) => one.number === Number(number));
    if (kind) return kind === 'pulls' && found ? this.view(Object.assign(found, body)) : found;
    if (route === 'issues')
      return paged(this.issues.filter(({ label }) => [null, label].includes(searchParams.get('labels'))));
    if (route === 'pulls' && !body)
      return paged(
        pulls.filter(({ head, state }) => [null, head].includes(searchParams.get('head')) && state === 'open'),
      ).map((pull) => this.view(pull));
    if (route === 'pulls') return this.open(repository, body);
    if (route.endsWith('/reviews') && body) {
      const review = { ...body, id: this.requests.length, state: 'COMMENTED', author_association: 'OWNER' };
      this.lists[route] = [...(this.lists[route] ?? []), { ...review, html_url: `http://${HOST}/review/${review.id}` }];
      return this.lists[route].at(-1);
    }
    if (route.endsWith('/check-runs')) return { check_runs: paged(this.lists[route]) };
    if (route.endsWith('/status')) return { statuses: paged(this.lists[route]) };
    return /^pulls\/\d+\/(comments|reviews)$/.test(route) ? paged(this.lists[route]) : this.lists[route];
  }
}
