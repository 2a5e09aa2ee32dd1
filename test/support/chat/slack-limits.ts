import { limit, nodesOf, Refusal, requireUnique } from './stand-in.ts';

const MOST_ELEMENTS = { actions: 25, context: 10 };
const MASS_MENTION = /<!(?:channel|here|everyone|subteam)[^>]*>/g;

function checkBlocks(blocks = [], most = 50) {
  limit('blocks', blocks, most);
  // Not documented, but reported by users.
  limit('blocks as JSON', JSON.stringify(blocks), 13_000);
  for (const block of blocks)
    requireUnique(
      'action_id',
      nodesOf(block).flatMap(({ action_id }) => action_id ?? []),
    );
  for (const node of nodesOf(blocks)) {
    const { type, text } = node;
    if (type in MOST_ELEMENTS) limit(type, node.elements, MOST_ELEMENTS[type], 1);
    if (type?.startsWith('rich_text')) limit(type, node.elements, 1000, 1);
    if (type === 'text') limit('rich text', text, 12_000, 1);
    if (type === 'plain_text' || type === 'mrkdwn') limit(type, text, 3000, 1);
    if (type === 'button') limit('button', text.text, 75, 1);
    if (type === 'checkboxes') limit('checkboxes', node.options, 10, 1);
    for (const option of node.options ?? []) limit('option', option.text.text, 75, 1);
    limit('action_id', node.action_id, 255);
    limit('initial_value', node.initial_value, 3000);
  }
}

export function checkMessage({ text, blocks }) {
  if (!text && !blocks?.length) throw new Refusal('no_text');
  limit('text', text, 4000);
  checkBlocks(blocks);
}

export function checkView({ title, submit, callback_id, private_metadata, blocks }) {
  limit('title', title.text, 24, 1);
  limit('submit', submit?.text, 24, 1);
  limit('callback_id', callback_id, 255);
  limit('private_metadata', private_metadata, 3000);
  checkBlocks(blocks, 100);
}

/** Whatever Slack would parse into a call for everyone, or a link with words of its own. */
export function liveMarkupIn({ text = '', blocks }) {
  const parsed = [
    text,
    ...nodesOf(blocks).flatMap((node) => (node.type === 'mrkdwn' || node.type === 'markdown' ? node.text : [])),
  ].join('\n');
  return [
    ...(parsed.match(MASS_MENTION) ?? []),
    ...(parsed.match(/<[^<>]*\|[^<>]*>/g) ?? []),
    ...nodesOf(blocks).filter(({ type, text }) => type === 'broadcast' || (type === 'link' && text)),
  ];
}
