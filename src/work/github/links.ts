import type { Checkout } from '../../system/git/run.ts';
import type { Task } from '../jobs/types.ts';
import { fetchOne } from './gh.ts';
import { publishedParts, routeOf } from './pulls.ts';

const [OPENING, CLOSING] = ['<!-- muxcrew: links -->', '<!-- muxcrew: end of links -->'];
const BLOCK = new RegExp(`${OPENING}[\\s\\S]*?${CLOSING}`);

/** Lists a job's other pull requests in the description of each that it has opened, and keeps the rest of that. */
export async function linkPulls(repo: Checkout, job: Task): Promise<void> {
  const pulls = publishedParts(job).map(({ pull }) => pull);
  for (const pull of pulls.length > 1 ? pulls.filter(({ isOpen, continued }) => isOpen && !continued) : []) {
    const links = pulls.flatMap((other) => (other === pull ? [] : `- ${other.url}`));
    const block = [OPENING, 'This is one change with:', ...links, CLOSING].join('\n');
    const before = (await fetchOne<{ body: string | null }>(repo, routeOf(pull))).body ?? '';
    const body = BLOCK.test(before) ? before.replace(BLOCK, () => block) : `${before}\n\n${block}`.trimStart();
    if (body !== before) await fetchOne(repo, routeOf(pull), { body }, 'PATCH');
  }
}
