// Runs on the other machine as `node -e`, before anything of muxcrew is there. It must load in a Node that is too old.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { gunzipSync } from 'node:zlib';
import { shellWord } from '../../lib/text/shell-word.ts';
import { type InstallReport, type InstallRequest, OLD_NODE_STATUS, REPORT_DESCRIPTOR } from './install-protocol.ts';

/** A version that was started this recently may be about to run. */
const KEPT_MS = 10 * 60_000;

const request: InstallRequest = JSON.parse(process.argv[1] ?? '');
const report = (what: InstallReport) => fs.writeSync(REPORT_DESCRIPTOR, `\n${request.mark}${JSON.stringify(what)}\n`);

if (!isNewEnough()) {
  report({ is: 'old-node', version: process.version });
  process.exit(OLD_NODE_STATUS);
}
const folder = request.folder.replace(/^~|^\$(\w+)/, (_, name) => (name ? (process.env[name] ?? '') : homedir()));
try {
  const versions = makeFolder(join(folder, 'versions'));
  const home = makeFolder(join(folder, 'homes', request.homeId));
  const install = join(versions, request.digest);
  if (!fs.existsSync(install)) unpack(receive(), install);
  fs.utimesSync(install, new Date(), new Date());
  removeUnused(versions);
  report({ is: 'ready', node: process.execPath, install, home });
  // The shell runs this line, so that the worker takes its place.
  const words = [process.execPath, join(install, 'dist', 'worker.js'), 'serve'].map(shellWord);
  fs.writeSync(1, `export MUXCREW_HOME=${shellWord(home)}; exec ${words.join(' ')}`);
} catch (error) {
  report({ is: 'failed', folder, message: (error as Error).message });
  process.exit(1);
}

/** It knows the two forms that package.json uses: `^20.19` and `>=22.12`. */
function isNewEnough(): boolean {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  return request.engines.split('||').some((range) => {
    const [leastMajor = 0, leastMinor = 0] = range
      .replace(/[^\d.]/g, '')
      .split('.')
      .map(Number);
    return major === leastMajor ? minor >= leastMinor : major > leastMajor && range.includes('>=');
  });
}

function makeFolder(path: string): string {
  // Under /proc, Node's recursive mkdir would try without end.
  if (!fs.existsSync(path)) fs.accessSync(makeFolder(dirname(path)), fs.constants.W_OK);
  fs.mkdirSync(path, { recursive: true, mode: 0o700 });
  return fs.realpathSync(path);
}

/** Reads no byte beyond the archive, since the rest of the input is the worker's. */
function receive(): Record<string, string> {
  const bytes = Buffer.alloc(request.size);
  report({ is: 'missing' });
  for (let count = 0; count < bytes.length; ) {
    const more = fs.readSync(0, bytes, count, bytes.length - count, null);
    if (more === 0) throw new Error('The upload was cut off.');
    count += more;
    report({ is: 'working' });
  }
  return JSON.parse(gunzipSync(bytes).toString());
}

function unpack(files: Record<string, string>, install: string): void {
  const partial = fs.mkdtempSync(`${install}.partial-`);
  const write = (name: string, content: string | Buffer) => {
    makeFolder(dirname(join(partial, name)));
    fs.writeFileSync(join(partial, name), content, { flush: true });
    report({ is: 'working' });
  };
  try {
    for (const [name, text] of Object.entries(files)) {
      write(name, text);
      if (name.endsWith('.bundle')) write(name.replace(/bundle$/, 'cache'), codeCacheOf(text));
    }
    fs.renameSync(partial, install);
  } catch (error) {
    fs.rmSync(partial, { recursive: true, force: true });
    // Another connection may have been quicker.
    if (!fs.existsSync(install)) throw error;
  }
}

/** Made here, since a cache is good for only one version of V8. */
function codeCacheOf(source: string): Buffer {
  setFlagsFromString('--no-lazy');
  const script = new Script(source);
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

function removeUnused(versions: string): void {
  try {
    const old = fs
      .readdirSync(versions)
      .filter((name) => /^[0-9a-f]{16}(\.|$)/.test(name))
      .map((name) => join(versions, name))
      .filter((path) => Date.now() - fs.statSync(path).mtimeMs > KEPT_MS);
    const running = old.length > 0 ? commandLines() : '';
    for (const path of old.filter((one) => !running.includes(one))) {
      // Renamed first, so that half a version never passes for a whole one.
      fs.renameSync(path, `${path}.old`);
      fs.rmSync(`${path}.old`, { recursive: true, force: true });
    }
  } catch {
    // They only take room, and the next start tries again.
  }
}

function commandLines(): string {
  if (process.platform !== 'linux') return execFileSync('/bin/ps', ['-axww', '-o', 'args'], { encoding: 'utf8' });
  const lineOf = (name: string) => {
    try {
      return fs.readFileSync(`/proc/${name}/cmdline`, 'utf8');
    } catch {
      return '';
    }
  };
  return fs.readdirSync('/proc').filter(Number).map(lineOf).join('\n');
}
