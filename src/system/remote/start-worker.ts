import { randomUUID } from 'node:crypto';
import { Duplex } from 'node:stream';
import { z } from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import { orUndefined } from '../../lib/or-undefined.ts';
import { isDiskFull, Refusal } from '../../lib/refusal.ts';
import { shellWord } from '../../lib/text/shell-word.ts';
import type { Environment } from '../process/environment.ts';
import { shippedArchive, type WorkerArchive } from './archive.ts';
import { type Connection, connect } from './connection.ts';
import { type InstallReport, type InstallRequest, OLD_NODE_STATUS, REPORT_DESCRIPTOR } from './install-protocol.ts';
import { type Command, quotable, type Route } from './route.ts';

const LONGEST_SILENCE_MS = 40_000;
const LONGEST_START_MS = 30 * 60_000;
const LONGEST_LINE = 16_384;

/** Real, absolute paths on the other machine. */
type WorkerPaths = { node: string; install: string; home: string };

export interface WorkerProcess extends WorkerPaths {
  /** The worker's input and output, and nothing else. */
  stream: Duplex;
  /** Why it ended, in a sentence. */
  closed: Promise<string>;
  close(): void;
}

interface StartOptions {
  homeId: string;
  /** For ssh or nomad on this machine. */
  env: Environment;
  archive?: WorkerArchive;
  silenceMs?: number;
}

const path = z.string().regex(/^\/\P{Cc}*$/u);
const words = z.string().transform(quotable);
const reportSchema: z.ZodType<InstallReport> = z.union([
  z.object({ is: z.enum(['missing', 'working', 'no-node']) }),
  z.object({ is: z.literal('old-node'), version: words }),
  z.object({ is: z.literal('failed'), folder: words, message: words }),
  z.object({ is: z.literal('ready'), node: path, install: path, home: path }),
]);

/** Starts the worker over one connection, and installs it first if this version is not there. */
export async function startWorker(route: Route, options: StartOptions): Promise<WorkerProcess> {
  const { homeId, env, archive = shippedArchive(), silenceMs = LONGEST_SILENCE_MS } = options;
  const { digest, bytes, installer } = archive;
  const mark = `muxcrew-${randomUUID()}`;
  const request = { mark, engines: manifest.engines.node, folder: route.folder, homeId, digest, size: bytes.length };
  const connection = connect(route, startScript(installer, request), env);
  const advice = 'Check the network, and that no login file there waits for input.';
  const silence = setTimeout(
    connection.close,
    silenceMs,
    `The host said nothing for ${silenceMs / 1000} seconds. ${advice}`,
  );
  const limit = setTimeout(
    connection.close,
    LONGEST_START_MS,
    `The worker was not installed in half an hour. ${advice}`,
  );
  let oldNode: string | undefined;
  let isSent = false;
  try {
    const paths = await new Promise<WorkerPaths>((resolve, reject) => {
      const refuse = (message: string) => reject(new Refusal('unavailable', message));
      void connection.closed.then(refuse);
      readReports(connection, mark, (report) => {
        silence.refresh();
        if (report.is === 'missing' && !isSent) connection.input.write(bytes);
        isSent ||= report.is === 'missing';
        if (report.is === 'old-node') oldNode = report.version;
        if (report.is === 'no-node') refuse(explainNode(oldNode));
        if (report.is === 'failed') refuse(explainFailure(report));
        if (report.is === 'ready') resolve({ node: report.node, install: report.install, home: report.home });
      });
    });
    const close = () => connection.close('The connection was closed from this side.');
    return { ...paths, stream: streamOf(connection, close), closed: connection.closed, close };
  } catch (error) {
    connection.close('The worker did not start.');
    throw error;
  } finally {
    clearTimeout(silence);
    clearTimeout(limit);
  }
}

/** Runs `worker.js` with these arguments, for a client that hands it the person's terminal. */
export function workerCommand(
  route: Route,
  worker: WorkerPaths,
  args: string[],
  options: { isTerminal?: boolean } = {},
): Command {
  const line = [worker.node, `${worker.install}/dist/worker.js`, ...args].map(shellWord).join(' ');
  return route.command(`export MUXCREW_HOME=${shellWord(worker.home)}; exec ${line}`, options);
}

/** Tries the Node on the PATH, then that of the login shell, where nvm and its like put theirs. tcsh takes -l only alone. */
function startScript(installer: string, request: InstallRequest): string {
  const reports = REPORT_DESCRIPTOR;
  return `exec ${reports}>&1
start() {
  line=$("$1" -e ${shellWord(installer)} ${shellWord(JSON.stringify(request))})
  case $? in 0) eval "$line ${reports}>&-"; exit 1 ;; ${OLD_NODE_STATUS} | 126 | 127) ;; *) exit 1 ;; esac
}
command -v node >/dev/null && start node
ask() {
  question='echo; echo muxcrew-node; node -p process.execPath; echo'
  if [ "$*" = -l ]; then echo "$question" | "\${SHELL:-/bin/sh}" -l; else "\${SHELL:-/bin/sh}" "$@" -c "$question"; fi
}
for flags in '-l -i' -l -i; do
  found=$(ask $flags </dev/null 2>/dev/null ${reports}>&- |
    while read -r said; do [ "$said" = muxcrew-node ] && read -r said && printf %s "$said" && break; done)
  [ -x "$found" ] && start "$found"
done
printf '\\n%s\\n' '${request.mark}{"is":"no-node"}'`;
}

/** Passes on each report up to `ready`. What follows that is left in the output. */
function readReports({ output }: Connection, mark: string, hear: (report: InstallReport) => void): void {
  let rest: Buffer = Buffer.alloc(0);
  output.on('data', function read(chunk: Buffer) {
    rest = Buffer.concat([rest.subarray(-LONGEST_LINE), chunk]);
    for (let end = rest.indexOf('\n'); end >= 0; end = rest.indexOf('\n')) {
      const line = rest.toString('utf8', 0, end);
      rest = rest.subarray(end + 1);
      const report =
        line.startsWith(mark) && orUndefined(() => reportSchema.parse(JSON.parse(line.slice(mark.length))));
      if (!report) continue;
      hear(report);
      if (report.is !== 'ready') continue;
      output.off('data', read).pause();
      if (rest.length > 0) output.unshift(rest);
      return;
    }
  });
}

/** It ends without an error however the connection does, and ends the connection when it is destroyed. */
function streamOf({ input, output, closed }: Connection, close: () => void): Duplex {
  const stream = new Duplex({
    read: () => output.resume(),
    write: (chunk, _encoding, done) => input.write(chunk, () => done()),
    writev: (parts, done) => input.write(Buffer.concat(parts.map(({ chunk }) => chunk)), () => done()),
    final: (done) => input.end(() => done()),
    destroy(error, done) {
      output.destroy();
      // Once the output has ended, the child is about to say why.
      if (output.readableEnded) setTimeout(close, 1000).unref();
      else close();
      done(error);
    },
  });
  output.on('data', (chunk) => stream.push(chunk) || output.pause()).on('end', () => stream.push(null));
  void closed.then(() =>
    stream.readableLength > 0 && output.readableEnded ? stream.once('end', () => stream.destroy()) : stream.destroy(),
  );
  return stream;
}

function explainNode(oldVersion: string | undefined): string {
  const cause = oldVersion ? `The host's Node is ${oldVersion}, which is too old.` : 'The host has no Node.';
  return `${cause} Install Node ${manifest.engines.node} there, so that "node" runs in your login shell. nvm does that without root.`;
}

function explainFailure({ folder, message }: { folder: string; message: string }): string {
  if (isDiskFull(message))
    return `The host's disk is full, so the worker cannot be installed in ${folder}. Make room there.`;
  return `The worker cannot be installed in ${folder} on the host (${message}). Make that folder writable, or name another one.`;
}
