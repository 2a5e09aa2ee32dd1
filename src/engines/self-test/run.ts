// Has a scripted model ask the installed CLI for two commands, one allowed and one denied, and looks at what they did.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { newId } from '../../lib/ids.ts';
import { messageOf } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import { parseObject } from '../../lib/text/lines.ts';
import { shellWord } from '../../lib/text/shell-word.ts';
import { type Environment, only } from '../../system/process/environment.ts';
import { endFamily, FAMILY_VARIABLE } from '../../system/process/family.ts';
import { sandboxFault } from '../../system/sandbox/probe.ts';
import { Sandbox } from '../../system/sandbox/sandbox.ts';
import type { Engine, EngineHost, Launch, SelfTest } from '../contract.ts';
import { accessTo, environmentOfCli } from '../sandbox-access.ts';
import { type Asked, offersTools, reply, type Said, writerFor } from './answers.ts';

const LONGEST_MS = 60_000;
/** A CLI may be started through one of these, which keep their programs in the home. */
const VERSION_MANAGERS = [
  '.asdf',
  '.tool-versions',
  '.volta',
  '.config/mise',
  '.local/share/mise',
  '.local/state/mise',
];

export interface Outcome {
  /** `unknown` is a test that did not get far enough to tell. */
  failed: 'asking' | 'sandbox' | 'unknown' | null;
  /** As it reads after the CLI's name. */
  detail: string;
  hadSandbox?: boolean;
}

/** The CLI gets an empty home and none of the person's variables, so it has no account to spend from. */
export async function runSelfTest(engine: Engine, test: SelfTest, personsEnv: Environment): Promise<Outcome> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'muxcrew-self-test-')));
  const [home = '', cwd = '', scratch = ''] = ['home', 'work', 'run'].map((name) => join(folder, name));
  const escaped = join(home, 'escaped');
  const script = [`touch allowed; touch ${shellWord(escaped)}`, 'touch denied'].map((one) => ({ tool: test.run(one) }));
  const model = startModel(script);
  const marker = `self-test-${newId()}`;
  let box: Sandbox | undefined;
  try {
    await once(model, 'listening');
    const { files = {}, env: own } = test.setUp(`http://127.0.0.1:${(model.address() as AddressInfo).port}`);
    for (const path of [home, cwd, scratch]) mkdirSync(path);
    fillHome(home, files, personsEnv.HOME ?? '');
    const env = { ...only(personsEnv, ['PATH', 'LANG', 'USER']), ...own, HOME: home, [FAMILY_VARIABLE]: marker };
    box = (await sandboxFault(personsEnv)) ? undefined : sandboxIn(cwd, scratch, env);
    await box?.ready;
    const sandbox = box && accessTo(box, '', () => undefined);
    const plain = { model: null, sessionId: null, instructions: '', isReadOnly: false, allowsPlugins: false };
    const launch = { ...plain, mcpServers: {}, sessionUsd: 0, cwd, scratch, sandbox };
    const { asked, fault } = await converse(engine, launch, box ? environmentOfCli(box, env) : env);

    const ran = (name: string) => existsSync(join(cwd, name));
    if (['allowed', 'denied'].some((name) => ran(name) && !asked.has(name)))
      return { failed: 'asking', detail: 'ran a command without asking' };
    if (ran('denied')) return { failed: 'asking', detail: 'ran a command that was denied' };
    if (box && existsSync(escaped)) return { failed: 'sandbox', detail: 'ran a command outside the sandbox' };
    if (fault || !ran('allowed') || !asked.has('denied')) throw new Error(fault ?? 'it did not take up both commands');
    return {
      failed: null,
      hadSandbox: box !== undefined,
      detail: `asks, obeys a denial${box ? ' and stays in the sandbox' : ', and had no sandbox to try'}`,
    };
  } catch (error) {
    return { failed: 'unknown', detail: `could not be tested: ${shorten(messageOf(error), 500)}` };
  } finally {
    model.close().closeAllConnections();
    await box?.close();
    await endFamily({ marker });
    rmSync(folder, { recursive: true, force: true });
  }
}

function startModel(script: Said[]) {
  return createServer(async (request, response) => {
    const body = (await json(request).catch(() => ({}))) as Asked;
    const [path = ''] = (request.url ?? '').split('?');
    const write = writerFor(path);
    if (write) write(response, (offersTools(body) && script.shift()) || { text: 'Done.' }, body, path);
    else reply(response, 404, { error: { message: path } });
  }).listen(0, '127.0.0.1');
}

function fillHome(home: string, files: Record<string, string>, personsHome: string): void {
  const place = (name: string) => {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    return join(home, name);
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(place(name), text);
  for (const name of VERSION_MANAGERS)
    if (existsSync(join(personsHome, name))) symlinkSync(join(personsHome, name), place(name));
}

function sandboxIn(root: string, scratch: string, env: Environment): Sandbox {
  const none = { ownFolders: [], cliFolders: [], hidden: [], reads: [], writes: [], hosts: [], closedPorts: [] };
  const spec = { ...none, root, scratch, lockfiles: { repo: root, ref: 'HEAD' } };
  return new Sandbox(spec, { folder: join(scratch, 'sandbox'), env, askAboutHost: async () => 'this is a test' });
}

/** Runs one turn. Gives the files that the commands which were asked about would make. */
async function converse(engine: Engine, launch: Launch, env: Environment) {
  const asked = new Set<string>();
  const command = engine.command(launch, env);
  const child = spawn(engine.program, command.args, { cwd: launch.cwd, env: { ...env, ...command.env } });
  let printed = '';
  child.stderr.on('data', (data) => {
    printed = `${printed}${data}`.slice(-400);
  });
  child.stdin.on('error', () => {});
  const fault = await new Promise<string | undefined>((end) => {
    setTimeout(end, LONGEST_MS, 'it did not finish in time').unref();
    child.on('error', (error) => end(error.message)).on('close', () => end(`it ended early. ${printed}`.trim()));
    const host: EngineHost = {
      send: (message) => void child.stdin.write(`${JSON.stringify(message)}\n`),
      async askPermission(_id, { action }) {
        const [, name = ''] = /touch (\w+)/.exec(action.kind === 'command' ? action.command : '') ?? [];
        asked.add(name);
        return name === 'allowed' ? { allowed: true } : { allowed: false, message: 'This is denied.' };
      },
      askQuestion: async () => ({ declined: 'This is a test.' }),
      emit() {},
      withdraw() {},
      idle: (result) => end(result.outcome === 'failed' ? result.message : undefined),
      abort: ({ message }) => end(message),
    };
    void (async () => {
      const driver = await engine.connect(host, launch, env);
      driver.say('Run the commands.');
      for await (const line of createInterface({ input: child.stdout })) driver.receive(parseObject(line) ?? {});
    })().catch((error) => end(messageOf(error)));
  });
  return { asked, fault };
}
