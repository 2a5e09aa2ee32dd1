import { expect, test } from 'vitest';
import { drawFooter } from '../../panes/dashboard/chrome/footer.ts';
import { drawHeader } from '../../panes/dashboard/chrome/header.ts';
import { textOf } from '../../panes/dashboard/text/line.ts';

const LABELS = 'b Board,i Inbox,w Watch,t Chat,A Agents,W Know,R Routines,$ Spend,& Apps,; Settings'.split(',');
const WIDTHS = Array.from({ length: 160 }, (_, index) => 44 + index);

function headerOf(shown, width, isAway = false) {
  const tabs = LABELS.map((label) => ({ key: label[0], name: label.slice(2), isShown: label === shown }));
  const more = { key: 'V', name: 'More', isShown: false };
  return textOf(drawHeader({ scope: 'shop', tabs, more, isAway }, width).at(-1));
}

test('tabs that do not fit give way to More, and the one that is open stays', () => {
  expect(headerOf('b Board', 80).trim()).toBe(
    'b Board  i Inbox  w Watch  t Chat  A Agents  W Know  R Routines  V More',
  );
  expect(headerOf('; Settings', 80).trim()).toBe(
    'b Board  i Inbox  w Watch  t Chat  A Agents  W Know  ; Settings  V More',
  );
  expect(headerOf('b Board', 100).trim()).toBe(LABELS.join('  '));
});

test('the open tab is whole at every width, also while the daemon is away', () => {
  for (const width of WIDTHS)
    expect(headerOf('; Settings', width, true)).toMatch(/; Settings( {2}V More)? +reconnecting…/);
});

test('the footer has no mark of a cut, since it leaves out whole hints', () => {
  const actions = LABELS.map((label) => ({ keys: [label[0]], hint: label.slice(2) }));
  for (const width of WIDTHS) expect(textOf(drawFooter(actions, width))).not.toContain('…');
});
