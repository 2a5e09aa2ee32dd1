import { existsSync, lstatSync, statSync, watch } from 'node:fs';
import { open } from 'node:fs/promises';
import { uptime } from 'node:os';
import { Readable } from 'node:stream';
import type { Answer, Requests } from '../core/hosts/protocol.ts';
import type { ThisMachine } from '../core/hosts/this-machine.ts';
import { createRunFolder, filesOf, folderOf, runnerOf, signalRunner } from '../core/runs/folder.ts';
import { journalSize, readJournal } from '../core/runs/journal-reader.ts';
import { PROTOCOL_VERSION, type Ticket } from '../core/runs/protocol.ts';
import { orUndefined } from '../lib/or-undefined.ts';
import { readIfFile } from '../lib/read-if-file.ts';
import { parseObject } from '../lib/text/lines.ts';
import { DAY_MS } from '../lib/time/periods.ts';
import { WithBytes } from '../system/channel/server.ts';
import { replaceWorkFile } from '../system/home/durable.ts';
import type { Home } from '../system/home/paths.ts';
import { removeFolder } from '../system/home/remove.ts';
import { seemsRunning } from '../system/process/identity.ts';
import { namesIn } from '../system/sandbox/git/state.ts';

const POLL_MS = 1000;
const CHUNK_BYTES = 256 * 1024;
const KEPT_MS = 30 * DAY_MS;

export const ticketOf = (home: Home, runId: string) =>
  parseObject(String(readIfFile(filesOf(home, runId).ticket))) as Ticket | undefined;

const isFromBeforeBoot = (claim: string) => lstatSync(claim).mtimeMs < Date.now() - uptime() * 1000;

function isAlive(home: Home, runId: string): boolean {
  const runner = orUndefined(() => runnerOf(home, runId));
  return (
    runner !== undefined &&
    runner.pid !== process.pid &&
    seemsRunning(runner) &&
    !isFromBeforeBoot(filesOf(home, runId).claim)
  );
}

export const liveRuns = (home: Home) => namesIn(home.runs).filter((runId) => isAlive(home, runId));

/** Most go with their job. These are what is left, such as the runs of its checks. */
export async function removeOldRuns(home: Home): Promise<void> {
  for (const runId of namesIn(home.runs))
    if (statSync(folderOf(home, runId)).mtimeMs < Date.now() - KEPT_MS && !isAlive(home, runId))
      await removeFolder(folderOf(home, runId));
}

/** Why a run's journal will not grow. Undefined if it may. One of which the daemon has read something has had a runner. */
function causeOfEnd(home: Home, { runId, offset }: Requests['journal']) {
  const { claim } = filesOf(home, runId);
  if (!lstatSync(claim, { throwIfNoEntry: false })) return offset > 0 ? 'lost' : undefined;
  return isAlive(home, runId) ? undefined : isFromBeforeBoot(claim) ? 'rebooted' : 'killed';
}

/** The journal's bytes from an offset on, as they are written, until its runner is gone. */
async function* follow(home: Home, request: Requests['journal'], signal: AbortSignal): AsyncGenerator<Buffer> {
  const { journal } = filesOf(home, request.runId);
  let { offset } = request;
  let wake = () => {};
  const watcher = orUndefined(() => watch(createRunFolder(home, request.runId), () => wake()).on('error', () => {}));
  const timer = setInterval(() => wake(), watcher ? POLL_MS : POLL_MS / 10);
  try {
    for (let isOver = false; !signal.aborted; ) {
      const unread = journalSize(journal) - offset;
      if (unread > 0) {
        const chunk = await readPart(journal, offset, Math.min(unread, CHUNK_BYTES));
        offset += chunk.length;
        yield chunk;
      } else if (isOver) return;
      else {
        isOver = causeOfEnd(home, request) !== undefined;
        if (!isOver) await new Promise<void>((resolve) => (wake = resolve));
      }
    }
  } finally {
    watcher?.close();
    clearInterval(timer);
  }
}

async function readPart(path: string, position: number, length: number): Promise<Buffer> {
  const file = await open(path);
  const { buffer, bytesRead } = await file
    .read(Buffer.allocUnsafe(length), 0, length, position)
    .finally(() => file.close());
  return buffer.subarray(0, bytesRead);
}

/** The daemon's `Machine`, served by this one. */
export function runCalls(home: Home, machine: ThisMachine) {
  function writeOnce(runId: string, name: 'ticket' | 'spec', content: object): void {
    createRunFolder(home, runId);
    const file = filesOf(home, runId)[name];
    if (!existsSync(file)) replaceWorkFile(file, JSON.stringify(content));
  }

  return {
    startRunner({ jobId, token, ...start }: Requests['startRunner']) {
      const ticket: Ticket = {
        version: PROTOCOL_VERSION,
        runId: start.runId,
        jobId,
        api: { socket: home.apiSocket, token },
      };
      writeOnce(start.runId, 'ticket', ticket);
      return machine.startRunner(start);
    },
    giveSpec({ runId, spec }: Requests['giveSpec']) {
      writeOnce(runId, 'spec', spec);
      return machine.giveSpec(runId);
    },
    deliver: ({ runId, commands }: Requests['deliver']) => machine.deliver(runId, commands),
    giveUp: ({ runId }: Requests['giveUp']) => machine.giveUp(runId),
    kill: ({ runId }: Requests['kill']) => signalRunner(home, runId, 'SIGKILL'),
    journal(request: Requests['journal'], stream: Readable) {
      const hungUp = new AbortController();
      stream.on('close', () => hungUp.abort()).resume();
      return new WithBytes(null, Readable.from(follow(home, request, hungUp.signal), { objectMode: false }));
    },
    async endOfJournal(request: Requests['endOfJournal']): Promise<Answer<'endOfJournal'>> {
      const cause = causeOfEnd(home, request);
      if (!cause) return null;
      if (cause === 'killed') await machine.endLeftovers(request.runId);
      return { cause, bytes: readJournal(filesOf(home, request.runId).journal, request.offset).offset };
    },
    spendOf({ runId, offset }: Requests['spendOf']) {
      const found: string[] = [];
      for (let batch = { lines: found, offset, hasMore: true }; batch.hasMore; ) {
        batch = readJournal(filesOf(home, runId).journal, batch.offset);
        found.push(...batch.lines.filter((line) => line.startsWith('{"type":"usage"')));
      }
      // One that is not final is replaced by the next.
      return found.filter((line, index) => index === found.length - 1 || parseObject(line)?.isFinal).slice(-2000);
    },
    panes: () => machine.panes(),
    closePane: ({ pane, next }: Requests['closePane']) => machine.closePane(pane, next),
    showInboxCount: ({ count }: Requests['showInboxCount']) => machine.showInboxCount(count),
    tmuxSocket: () => machine.tmux.socketPath(),
    socketsOn: ({ port }: Requests['socketsOn']) => machine.socketsOn(port),
    contents: () => ({ jobs: namesIn(home.worktrees).filter((name) => /^\w+$/.test(name)), liveRuns: liveRuns(home) }),
  };
}
