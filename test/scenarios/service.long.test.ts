import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { expect, onTestFinished, test } from 'vitest';
import { launchd } from '../../src/clients/cli/local/service-managers.ts';
import { createHome } from '../../src/system/home/create.ts';
import {
  forgetCarried,
  readServiceEnvironment,
  storeServiceEnvironment,
} from '../../src/system/home/service-environment.ts';
import { Project } from '../support/project.ts';
import { eventually, isAlive, Sandbox } from '../support/sandbox.ts';

const ODD_NAME = `it's "100%h" $HOME <&>`;

function fresh(options) {
  const box = new Sandbox(options);
  onTestFinished(() => box.close());
  return box;
}

const daemonOf = async (box) => (await box.json(['status'])).pid;

/** Runs the unit's command as a service manager does: in a process group of its own, with next to no environment. */
async function startService(box, ...flags) {
  const { content } = await box.json(['service', 'install', '--print']);
  const [program, ...args] = JSON.parse(`[${/^ExecStart=(.*)/m.exec(content)[1].replaceAll('" "', '","')}]`);
  const env = { HOME: box.env.HOME, MUXCREW_HOME: box.home.root };
  const ended = execa(program, [...args, ...flags], { env, extendEnv: false, detached: true, reject: false });
  onTestFinished(() => void ended.kill('SIGKILL'));
  await new Promise((resolve) => ended.stdout.once('data', resolve));
  return { ended, stop: () => process.kill(-ended.pid, 'SIGTERM') && ended };
}

function prepared() {
  const box = fresh();
  createHome(box.home);
  writeFileSync(box.home.serviceEnvironment, JSON.stringify(box.env));
  return box;
}

test('a restart of the service in the middle of a job leaves tmux and the agent alive', async () => {
  const box = prepared();
  const first = await startService(box);
  const project = await Project.create(box);
  const job = await project.run([{ run: 'touch made' }], ['--mode', 'auto-edit']);
  const decision = await box.decision(job);
  const panes = await box.tmux('list-panes', '-a', '-F', '#{pane_pid} #{pane_dead}');
  const daemon = await daemonOf(box);

  expect((await first.stop()).exitCode).toBe(0);
  expect(isAlive(daemon)).toBe(false);
  const second = await startService(box);
  expect(await box.tmux('list-panes', '-a', '-F', '#{pane_pid} #{pane_dead}')).toBe(panes);
  await project.json(['approve', decision.id]);
  expect((await box.reach(job, 'review')).runs).toHaveLength(1);

  await box.killDaemon();
  await eventually(() => daemonOf(box), 'the service to start another daemon');
  await box.json(['down']);
  expect((await second.ended).exitCode).toBe(0);
  expect(await daemonOf(box)).toBe(null);
});

test('the service adopts a running daemon, and with --all stops everything', async () => {
  const box = prepared();
  await box.decision(await (await Project.create(box)).run([{ run: 'touch made' }], ['--mode', 'auto-edit']));
  const daemon = await daemonOf(box);
  const service = await startService(box, '--all');
  expect(await daemonOf(box)).toBe(daemon);
  // In a container it is the first process, whose end would be that of the agents.
  const stayed = new Promise((resolve) => service.ended.stdout.on('data', resolve));
  await box.json(['down']);
  expect(String(await Promise.race([stayed, service.ended]))).toContain('The daemon was stopped');
  await service.stop();
  expect(await box.tmux('list-panes', '-a')).toBe('');
  expect(existsSync(join(box.home.postgres, 'postmaster.pid'))).toBe(false);
});

test.runIf(process.platform === 'linux')(
  'systemd reads the unit as it is meant, whatever the home is called',
  async () => {
    const box = fresh({ homeName: ODD_NAME });
    const { name, content } = await box.json(['service', 'install', '--print']);
    writeFileSync(join(box.root, name), content);
    const env = { PATH: process.env.PATH, XDG_RUNTIME_DIR: box.root, SYSTEMD_LOG_LEVEL: 'debug' };
    const { stdout, exitCode } = await box.exec('systemd-analyze', ['--user', 'verify', join(box.root, name)], { env });
    expect(exitCode).toBe(0);
    expect(stdout).toContain(`Environment: MUXCREW_HOME=${box.home.root}\n`);
    expect(stdout).toMatch(/OOMPolicy: continue[\s\S]*KillMode: process/);
  },
);

test("launchd's file is well-formed, and lets what the daemon started outlive it", () => {
  const { home } = fresh({ homeName: ODD_NAME });
  const { content } = launchd(home, ['/a b/node', '<muxcrew>']);
  expect(XMLValidator.validate(content)).toBe(true);
  const { dict } = new XMLParser().parse(content).plist;
  expect(dict.array.string).toEqual(['/a b/node', '<muxcrew>']);
  expect(dict.dict[0].string).toBe(home.root);
  expect(content).toContain('<key>AbandonProcessGroup</key><true/>');
});

test('with no service manager, install says what to do and writes nothing', async () => {
  const box = fresh();
  expect(await box.muxcrew(['service', 'install'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('Run "muxcrew service run" under a supervisor'),
  });
  expect(existsSync(box.home.root)).toBe(false);
  expect((await box.muxcrew(['service', 'uninstall'])).stderr).toContain('No service is installed');
});

test("the service's environment is private, keeps what the person added, and takes no model's key", () => {
  const { home } = fresh();
  createHome(home);
  writeFileSync(home.serviceEnvironment, '\uFEFF{\r\n"HTTPS_PROXY": "http://proxy", "PATH": "/old"}');
  storeServiceEnvironment(home, { PATH: '/new', ANTHROPIC_API_KEY: 'dummy', MUXCREW_DISCORD_TOKEN: 'bot' });
  expect(JSON.parse(readFileSync(home.serviceEnvironment, 'utf8'))).toEqual({
    HTTPS_PROXY: 'http://proxy',
    PATH: '/new',
    MUXCREW_DISCORD_TOKEN: 'bot',
  });
  expect(statSync(home.serviceEnvironment).mode & 0o777).toBe(0o600);
  forgetCarried(home);
  expect(readServiceEnvironment(home)).toEqual({ HTTPS_PROXY: 'http://proxy' });
  writeFileSync(home.serviceEnvironment, 'PATH=/new');
  expect(() => readServiceEnvironment(home)).toThrow('must be a JSON object');
});
