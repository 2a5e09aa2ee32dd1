// Runs on the host, in place of all its runners. Its first line of input has their folders, and each further one a load.
import { appendFileSync, mkdirSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { runFiles, WAKE_SIGNAL } from '../../src/core/runs/protocol.ts';
import { claim } from '../../src/system/process/claim.ts';

const text = 'word '.repeat(190);
const tokens = { inputTokens: 100, outputTokens: 300, cacheReadTokens: 30_000, cacheWriteTokens: 1000 };

/** One request to the model, and the tool that it calls. */
const STEP = [
  { type: 'thinking', text },
  { type: 'message', role: 'assistant', text },
  { type: 'usage', isFinal: false, models: [{ model: 'demo', ...tokens, usd: 0.01 }] },
  { type: 'tool.called', id: 'call', name: 'Bash', summary: 'npm test', input: { command: text } },
  { type: 'tool.finished', id: 'call', status: 'ok', output: text },
];

/** Each line has its time to the microsecond in `at`, by a clock that all processes share. */
function write(folder, event) {
  const micros = process.hrtime.bigint() / 1000n;
  const at = new Date().toISOString().replace('Z', `${String(micros).padStart(15, '0')}Z`);
  appendFileSync(runFiles(folder).journal, `${JSON.stringify({ ...event, at })}\n`);
}

async function play(folders, { linesPerRun, seconds }) {
  const [start, total] = [performance.now(), folders.length * linesPerRun];
  for (let count = 0; count < total; count++) {
    const early = start + (count / total) * seconds * 1000 - performance.now();
    if (early >= 1) await sleep(early);
    const run = count % folders.length;
    write(folders[run], STEP[(run + Math.floor(count / folders.length)) % STEP.length]);
  }
}

async function main() {
  process.on(WAKE_SIGNAL, () => {});
  let folders = [];
  for await (const line of createInterface(process.stdin)) {
    if (folders.length > 0) await play(folders, JSON.parse(line));
    else {
      folders = JSON.parse(line);
      for (const folder of folders) mkdirSync(folder, { recursive: true });
      for (const folder of folders) claim(runFiles(folder).claim);
    }
    console.log('done');
  }
}
void main();
