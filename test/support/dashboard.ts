import { existsSync, writeFileSync } from 'node:fs';
import { eventually } from './sandbox.ts';
import { openTerminal } from './terminal.ts';

/** The real dashboard in a real terminal, past its welcome unless `isFirstRun`. */
export async function openDashboard(
  box,
  project,
  { env = {}, isFirstRun = false, columns = 80, rows = 24, config } = {},
) {
  if (!isFirstRun && !existsSync(box.home.dashboard)) writeFileSync(box.home.dashboard, '{"isWelcomed":true}');
  const terminal = await openTerminal(box, project.path, { columns, rows, config });
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value} `);
  await terminal.enter(`${variables.join('')}muxcrew`);
  await terminal.shows('b Board');
  const type = (text) => terminal.tmux('send-keys', '-l', '--', text);

  return {
    ...terminal,
    type,
    hides: (text) => eventually(async () => !(await terminal.screen()).includes(text), `the end of "${text}"`),
    /** A card takes keys once they are no longer drawn faint, and the key itself is then bold. */
    async answer(key) {
      await eventually(async () => boldParts(await terminal.screen('-e')).includes(key), `the key ${key} on a card`);
      await terminal.press(key);
    },
    /** Where a text starts, as a terminal counts columns and rows. */
    async find(text) {
      const lines = (await terminal.shows(text)).split('\n');
      const row = lines.findIndex((line) => line.includes(text));
      return { x: lines[row].indexOf(text) + 1, y: row + 1 };
    },
    drag: (from, to) => type(`\x1b[<0;${from.x};${from.y}M\x1b[<32;${to.x};${to.y}M\x1b[<0;${to.x};${to.y}m`),
    variable: (name) => terminal.tmux('display-message', '-p', `#{${name}}`),
  };
}

/** An editor that runs this shell line on the file, which is `$1`. */
export function editorThat(box, line) {
  const path = box.path('editor');
  writeFileSync(path, `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  return path;
}

function boldParts(screen) {
  let isBold = false;
  return screen.split('\x1b[').flatMap((part) => {
    const [, codes = '', text = ''] = /^([\d;]*)m(.*)/s.exec(part) ?? [];
    if (/^[01](;|$)/.test(codes)) isBold = /^(0;)?1(;|$)/.test(codes);
    return isBold ? text.replaceAll('│', '').trim() : [];
  });
}
