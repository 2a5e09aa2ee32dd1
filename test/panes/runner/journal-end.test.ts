import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openJournal } from '../../../panes/runner/journal.ts';

test('the end of a run is the last line of its journal, though a command comes in while the pane closes', () => {
  const folder = mkdtempSync(join(tmpdir(), 'mc-journal-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'journal.jsonl');
  const record = openJournal(file, () => {});
  record({ type: 'command.applied', commandId: '1' });
  record({ type: 'runner.ended', exit: { outcome: 'stopped' }, unsaid: [] });
  record({ type: 'command.applied', commandId: '2' });
  const lines = readFileSync(file, 'utf8').trim().split('\n');
  expect(lines.map((line) => JSON.parse(line).type)).toEqual(['command.applied', 'runner.ended']);
});
