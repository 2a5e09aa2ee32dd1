import { limit, nodesOf, Refusal, requireUnique } from './stand-in.ts';

const [ROW, BUTTON, MENU, INPUT] = [1, 2, 3, 4];

function checkComponents(components) {
  limit('rows', components, 5);
  requireUnique(
    'custom_id',
    nodesOf(components).flatMap(({ custom_id }) => custom_id ?? []),
  );
  for (const node of nodesOf(components)) {
    limit('custom_id', node.custom_id, 100);
    if (node.type === ROW)
      limit('row', node.components, node.components.every(({ type }) => type === BUTTON) ? 5 : 1, 1);
    if (node.type === BUTTON) limit('label', node.label, 80, 1);
    if (node.type === MENU) limit('options', node.options, 25, 1);
    if (node.type === INPUT) limit('label', node.label, 45, 1);
    if (node.type === INPUT) limit('placeholder', node.placeholder, 100);
    if (node.type === INPUT) limit('value', node.value, 4000);
    for (const option of node.options ?? []) limit('option', option.label, 100, 1);
  }
}

export function checkMessage({ content, components, nonce }, files = []) {
  if (!content?.trim() && files.length === 0) throw new Refusal('an empty message');
  limit('content', content, 2000);
  limit('nonce', nonce, 25);
  for (const { text } of files) limit('file', Buffer.from(text), 10 * 1024 * 1024);
  checkComponents(components);
}

export function checkModal({ title, custom_id, components }) {
  limit('title', title, 45, 1);
  limit('custom_id', custom_id, 100, 1);
  checkComponents(components);
}

export function checkCommand({ name, description, options = [] }) {
  if (!/^[a-z_-]{1,32}$/.test(name)) throw new Refusal(`the name ${name}`);
  limit('description', description, 100, 1);
  options.forEach(checkCommand);
}

/** Three backticks close a block wherever they stand. */
export const codeIn = (content) => content.split('```').filter((_, index) => index % 2 === 1);

/** Whatever Discord would turn into a call for everyone, or a link with words of its own. */
export function liveMarkupIn({ content, allowed_mentions: allowed }) {
  const prose = content
    .split('```')
    .filter((_, index) => index % 2 === 0)
    .join('\n')
    .replace(/\\./g, '')
    .replace(/`[^`]*`/g, '');
  const calls =
    allowed && !allowed.parse?.length && !allowed.roles ? [] : (content.match(/@everyone|@here|<@&\d+>/g) ?? []);
  return [...calls, ...(prose.match(/\[[^\]]*\]\([^)]*\)/g) ?? [])];
}
