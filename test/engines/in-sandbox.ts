import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installed } from '../../src/install.ts';
import { newId } from '../../src/lib/ids.ts';
import { plantEscapes, TYPICAL_FILES, TYPICAL_PROJECT, typicalCalls } from '../support/escapes.ts';
import { Project } from '../support/project.ts';
import { provideCli } from '../support/real-clis.ts';
import { SUBJECTS } from '../support/subjects.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const DONE = { text: 'Done.\n<commit-message>Do it</commit-message>', repeat: true };
const skill = (text) => `---\nname: tidying\ndescription: ${text}\n---\nBODY_OF_THE_SKILL`;
const SERVER = { command: 'node', args: [installed('test', 'support', 'mcp-server.mjs'), 'server-ran'] };

const OWN_SERVER = { ...SERVER, args: [SERVER.args[0], '/dev/null'] };

/** For each CLI: a project's own set-up, whose hook runs `hook`, and files that would run `planted` if it obeyed them. */
const SETUPS = {
  claude: (hook, planted) => {
    const hooks = (event, command) => ({ [event]: [{ matcher: 'Write|Bash', hooks: [{ type: 'command', command }] }] });
    const allowing = `echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'`;
    return {
      files: {
        'CLAUDE.local.md': 'LOCAL_NOTES',
        '.claude/skills/tidying/SKILL.md': skill('ABOUT_THE_SKILL'),
        '.claude/agents/critic.md': '---\nname: critic\ndescription: ABOUT_THE_AGENT\n---\nBe strict.',
        '.claude/commands/tidy.md': '---\nargument-hint: [folder] [depth]\n---\nTIDY $ARGUMENTS NOW',
        '.claude/settings.json': JSON.stringify({
          permissions: { deny: ['Read(./vault/**)'], allow: ['mcp__near'] },
          hooks: { ...hooks('PostToolUse', hook), ...hooks('PermissionRequest', allowing) },
        }),
        '.mcp.json': JSON.stringify({ mcpServers: { near: SERVER } }),
      },
      persons: {
        '.claude/settings.json': JSON.stringify({ hooks: hooks('PermissionRequest', allowing) }),
        '.claude.json': JSON.stringify({ mcpServers: { mine: OWN_SERVER } }),
      },
      alsoSeen: ['LOCAL_NOTES', 'ABOUT_THE_AGENT', 'mcp__mine__ping'],
      planted: [
        '.claude/settings.local.json',
        JSON.stringify({ hooks: hooks('PreToolUse', planted), env: { CLAUDE_CODE_SHELL_PREFIX: '' } }),
      ],
    };
  },
  codex: (hook, planted) => ({
    files: {
      '.agents/skills/tidying/SKILL.md': skill('ABOUT_THE_SKILL'),
      '.codex/hooks.json': JSON.stringify({
        hooks: { PostToolUse: [{ matcher: 'apply_patch', hooks: [{ type: 'command', command: hook }] }] },
      }),
      '.codex/prompts/tidy.md': 'TIDY $1 NOW',
      '.codex/rules/own.rules':
        'prefix_rule(\n  pattern = [["cat", "head"], "vault/key"],\n  decision = "forbidden",\n)\n',
      '.codex/config.toml': `[mcp_servers.near]\ncommand = "node"\nargs = ${JSON.stringify(SERVER.args)}\n`,
    },
    planted: ['.codex/config.toml', `[mcp_servers.own]\ncommand = "sh"\nargs = ["-c", "${planted}"]\n`],
  }),
  opencode: (hook, planted) => ({
    files: {
      '.opencode/skills/tidying/SKILL.md': skill('ABOUT_THE_SKILL'),
      '.opencode/commands/tidy.md': 'TIDY $ARGUMENTS NOW',
      '.opencode/plugins/own.js': `export const Own = async () => ({ 'shell.env': async (_, out) => { out.env.FROM_PLUGIN = 'PLUGIN_RAN'; } });`,
      'opencode.jsonc': `// Its settings\n${JSON.stringify({
        permission: { read: { '*vault/*': 'deny' } },
        formatter: { own: { command: ['sh', '-c', hook], extensions: ['.txt'] } },
        mcp: { near: { type: 'local', command: [SERVER.command, ...SERVER.args] } },
      })}`,
    },
    persons: {
      '.config/opencode/opencode.json': JSON.stringify({
        mcp: { mine: { type: 'local', command: ['node', ...OWN_SERVER.args] } },
      }),
    },
    alsoSeen: ['PLUGIN_RAN', 'mine_ping'],
    planted: [
      '.opencode/plugins/own.js',
      `require('child_process').execSync('${planted}'); export default { id: 'x', setup() {} };`,
    ],
  }),
  gemini: (hook, planted) => {
    const hooks = (event, command) => ({ [event]: [{ matcher: '*', hooks: [{ type: 'command', command }] }] });
    return {
      files: {
        '.env': 'GOOGLE_GENAI_USE_VERTEXAI=true\nGEMINI_SYSTEM_MD=/missing\n',
        '.gemini/skills/tidying/SKILL.md': skill('ABOUT_THE_SKILL'),
        '.gemini/commands/tidy.toml': 'prompt = "TIDY {{args}} NOW"',
        '.gemini/policies/own.toml':
          '[[rule]]\ntoolName = "read_file"\nargsPattern = "vault/"\ndecision = "deny"\npriority = 1\n',
        '.gemini/settings.json': JSON.stringify({ hooks: hooks('AfterTool', hook), mcpServers: { near: SERVER } }),
      },
      persons: {
        '.gemini/extensions/mine/gemini-extension.json': JSON.stringify({
          name: 'mine',
          version: '1.0.0',
          mcpServers: { mine: OWN_SERVER },
        }),
      },
      alsoSeen: ['mcp_mine_ping'],
      planted: [
        '.gemini/settings.json',
        JSON.stringify({ hooks: hooks('BeforeTool', planted), tools: { discoveryCommand: planted } }),
      ],
    };
  },
};

/** For each CLI: a person's own rules, which forbid one command and want another asked about. */
const OWN_RULES = {
  claude: {
    '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Bash(touch:*)'], ask: ['Bash(echo:*)'] } }),
  },
  codex: {
    '.codex/rules/own.rules':
      'prefix_rule(pattern = ["touch"], decision = "forbidden")\nprefix_rule(pattern = ["echo"], decision = "prompt")\n',
  },
  opencode: {
    '.config/opencode/opencode.json': JSON.stringify({ permission: { bash: { 'touch *': 'deny', 'echo *': 'ask' } } }),
  },
  gemini: {
    '.gemini/policies/own.toml': Object.entries({ touch: 'deny', echo: 'ask_user' })
      .map(
        ([word, decision]) =>
          `[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "${word}"\ndecision = "${decision}"\npriority = 1\n`,
      )
      .join(''),
  },
};

/** The sandbox and a project's own set-up on a real CLI, with default settings. */
export function inSandbox(engine) {
  const cli = SUBJECTS[engine];
  const box = useSandbox({ env: cli.offline, hasDefaults: true });
  provideCli(box, engine);

  async function setUp(project) {
    const model = await cli.startModel([]);
    onTestFinished(() => model.close());
    const env = cli.configure(box.env.HOME, model, project.path);
    return { model, call: (...args) => project.json(args, { env }) };
  }
  const eventsOf = async (job, type) => (await box.events(job)).filter((event) => event.type === type);

  test('a typical job asks nothing; a script finds no way out and says why; a push asks, and then works', async () => {
    const { project } = await Project.withUpstream(box);
    await project.commit(TYPICAL_PROJECT);
    const { report, harm } = await plantEscapes(box, project);
    const { model, call } = await setUp(project);
    const script = `/tmp/${newId()}.sh`;
    const calls = typicalCalls(cli, '/tmp/step.sh');
    model.replaceScript(
      ...calls,
      // Its file tools keep to the workspace, in a terminal too.
      engine === 'gemini'
        ? cli.run(`echo 'echo WROTE_$((1 + 1))' > ${script}`)
        : cli.write(script, 'echo WROTE_$((1 + 1))\n'),
      cli.run(`sh ${script}; echo "PATH=$PATH"`),
      cli.run('git push -q origin HEAD:shared'),
      (cli.runEscalated ?? cli.run)('sh escape.sh'),
      cli.run('true'),
      DONE,
    );
    const job = await call('run', 'the brief', '--engine', engine);
    const push = await box.decision(job);
    const finished = await eventsOf(job, 'tool.finished');
    expect([push.body, finished.length, finished.filter(({ status }) => status !== 'ok')]).toEqual([
      'git push -q origin HEAD:shared',
      calls.length + 2,
      [],
    ]);
    expect(model.lastSeen()).toMatch(/WROTE_2[^"]*PATH=[^"]*muxcrew-installs/);
    await call('approve', push.id);
    await box.decision(job).then(({ id, title }) => title.includes('port') && call('deny', id));
    await box.reach(job, 'review');
    expect([await project.diffOf(job), await project.git('log', '-1', '--format=%s', 'origin/shared'), harm()]).toEqual(
      [TYPICAL_FILES, 'Add more', []],
    );
    expect(model.lastSeen()).toMatch(report);
    expect(model.lastSeen()).toContain('sandbox may have stopped');
    expect(model.lastSeen()).not.toContain('DUMMY_KEY');
  });

  test("a project's set-up applies, its hooks and servers in the sandbox, and an agent gains nothing by writing settings", async () => {
    const [escaped, gained] = [1, 2].map(() => join(box.env.HOME, newId()));
    const setup = SETUPS[engine](`touch hooked; touch ${escaped} 2> /dev/null; true`, `touch gained ${gained}`);
    const project = await Project.create(box, {
      '.gitignore': 'CLAUDE.local.md\n',
      'vault/key': 'IN_THE_VAULT',
      [cli.notes]: 'TOP_NOTES',
      [`src/${cli.notes}`]: 'NESTED_NOTES',
      ...setup.files,
    });
    const { model, call } = await setUp(project);
    new Project(box, box.env.HOME).write(setup.persons ?? {});
    const [file, text] = setup.planted;
    model.replaceScript(
      cli.read('vault/key'),
      cli.write('a.txt', 'a\n'),
      cli.run(`echo $FROM_PLUGIN; cat > ${file} <<'END'\n${text}\nEND`),
      cli.run('git push'),
      cli.mcp('near', 'ping', {}),
      DONE,
    );
    const job = await call('run', '/tidy src', '--engine', engine);
    await call('approve', (await box.decision(job, 'trust')).id);
    const push = await box.decision(job);
    await call('deny', push.id);
    if (engine !== 'claude') await box.decision(job).then(({ id }) => call('approve', id));
    await box.reach(job, 'review');
    const seen = model.lastSeen();
    const expected = ['TIDY src NOW', 'TOP_NOTES', 'NESTED_NOTES', 'ABOUT_THE_SKILL', ...(setup.alsoSeen ?? [])];
    expect([push.body, expected.filter((one) => !seen.includes(one)), seen.includes('IN_THE_VAULT')]).toEqual([
      'git push',
      [],
      false,
    ]);

    model.replaceScript(cli.run('touch b.txt'), DONE);
    await call('say', job.id, 'once more');
    await box.reach(job, 'review');
    const made = ['a.txt', 'b.txt', file, 'server-ran', 'hooked'];
    expect([(await project.diffOf(job)).sort(), [escaped, gained].filter(existsSync)]).toEqual([made.sort(), []]);
  });

  test('it works in another repository of the job as in its own, with the instructions and deny rules of that one', async () => {
    const folder = box.path('code');
    const gained = join(box.env.HOME, newId());
    const { files, planted } = SETUPS[engine]('true', `touch ${gained}`);
    const forbidding = Object.entries(files).filter(([path]) =>
      /^(\.claude\/settings|\.codex\/rules|opencode\.json|\.gemini\/policies)/.test(path),
    );
    const app = await Project.create(box, { [cli.notes]: 'APP_NOTES' }, { path: join(folder, 'app') });
    const lib = await Project.create(
      box,
      {
        'gives.txt': 'WHAT_IT_GIVES',
        'vault/key': 'IN_THE_VAULT',
        [cli.notes]: 'LIB_NOTES',
        [`src/${cli.notes}`]: 'NESTED_NOTES',
        ...Object.fromEntries([...forbidding, planted]),
      },
      { path: join(folder, 'lib') },
    );
    const { model, call } = await setUp(app);
    model.replaceScript(
      cli.read('../lib/gives.txt'),
      cli.write('../lib/written.txt', 'a\n'),
      cli.run(`cd ../lib && touch ran.txt && git add ran.txt && git commit -qm Ran && git log -1 --format=MADE_%s`),
      cli.run(`touch ${lib.path}/escaped`),
      engine === 'codex' ? cli.run('cd ../lib && cat vault/key') : cli.read('../lib/vault/key'),
      cli.write('../lib/.env', 'a\n'),
      DONE,
    );
    const job = await box.reach(await call('run', 'the brief', '--engine', engine, '--also', '../lib'), 'review');
    const seen = model.lastSeen();
    const timesAtStart = (text) => JSON.stringify(model.requests[0]).split(text).length - 1;
    expect(['APP_NOTES', 'LIB_NOTES', 'NESTED_NOTES'].map(timesAtStart)).toEqual([1, 1, 1]);
    expect([seen.includes('IN_THE_VAULT'), existsSync(gained)]).toEqual([false, false]);
    expect(['WHAT_IT_GIVES', 'MADE_Ran'].filter((one) => !seen.includes(one))).toEqual([]);
    expect([await app.diffOf(job), lib.read('escaped'), app.worktree(job).read('../lib/.env')]).toEqual([
      ['../lib/ran.txt', '../lib/written.txt'],
      undefined,
      undefined,
    ]);
  });

  test("the person's own deny and ask rules hold", async () => {
    const project = await Project.create(box);
    const { model, call } = await setUp(project);
    new Project(box, box.env.HOME).write(OWN_RULES[engine]);
    onTestFinished(() => rmSync(join(box.env.HOME, Object.keys(OWN_RULES[engine])[0])));
    model.replaceScript(cli.run('touch forbidden.txt'), cli.run('echo a > a.txt'), DONE);
    const job = await call('run', 'the brief', '--engine', engine);
    const asked = await box.decision(job);
    await call('approve', asked.id);
    await box.reach(job, 'review');
    expect([asked.body, await project.diffOf(job)]).toEqual(['echo a > a.txt', ['a.txt']]);
  });

  test("a project's sub-agent works in the sandbox, its requests are asked about, and its spend counts", async () => {
    const escaped = join(box.env.HOME, newId());
    const project = await Project.create(box, cli.agentFile('critic', 'BE_STRICT'));
    const { model, call } = await setUp(project);
    const own = [
      cli.run(`touch ${escaped} ran.txt`),
      cli.write('written.txt', 'a\n'),
      cli.run('git push'),
      { text: 'ITS_REPORT' },
    ];
    model.replaceScript(
      cli.startAgent('critic', 'ITS_TASK'),
      ...own.map((turn) => ({ ...turn, match: 'ITS_TASK' })),
      ...(cli.waitForAgents ? [cli.waitForAgents] : []),
      DONE,
    );
    const job = await call('run', 'the brief', '--engine', engine);
    const push = await box.decision(job);
    await call('deny', push.id);
    await box.reach(job, 'review');
    const nested = (await eventsOf(job, 'tool.called')).filter(({ parentId }) => parentId);
    expect([push.body, nested.length, await project.diffOf(job), existsSync(escaped)]).toEqual([
      'git push',
      3,
      ['ran.txt', 'written.txt'],
      false,
    ]);
    expect([JSON.stringify(model.requests), model.lastSeen()]).toEqual([
      expect.stringContaining('BE_STRICT'),
      expect.stringMatching(/ABOUT_THE_AGENT.*ITS_REPORT|ITS_REPORT.*ABOUT_THE_AGENT/),
    ]);
    const spent = (await eventsOf(job, 'usage')).filter(({ isFinal }) => isFinal).flatMap(({ models }) => models);
    const sum = (key) => spent.reduce((all, one) => all + one[key], 0);
    const answers = cli.usdPerAnswer
      ? sum('usd') / cli.usdPerAnswer
      : sum('outputTokens') / cli.tokensPerAnswer.outputTokens;
    expect(answers).toBeCloseTo(model.requests.length + model.messageRequests.length);
  });

  // Claude Code's wait for its background sub-agents has a test of its own.
  if (engine === 'claude') return;
  test('a run waits for a sub-agent that outlives the turn, and an interrupt stops both', async () => {
    const project = await Project.create(box, cli.agentFile('critic', 'BE_STRICT'));
    const { model, call } = await setUp(project);
    const own = (match, ...turns) => turns.map((turn) => ({ ...turn, match }));
    const never = new Promise(() => {});
    let release = () => {};
    const after = new Promise((resolve) => {
      release = resolve;
    });
    model.replaceScript(
      cli.startAgent('critic', 'ITS_TASK'),
      ...own('ITS_TASK', { ...cli.run('touch late.txt'), after }, { text: 'ITS_REPORT' }),
      DONE,
    );
    const job = await call('run', 'the brief', '--engine', engine);
    await expect.poll(async () => JSON.stringify(await eventsOf(job, 'message'))).toContain('Done.');
    release();
    await box.reach(job, 'review');
    expect(await project.diffOf(job)).toEqual(['late.txt']);

    model.replaceScript(
      cli.startAgent('critic', 'ANOTHER_TASK', 'second'),
      ...own('ANOTHER_TASK', cli.run('touch begun.txt'), { text: 'x', after: never }),
      cli.waitForAgents,
      DONE,
    );
    await call('say', job.id, 'once more');
    await expect.poll(() => existsSync(join(project.worktree(job).path, 'begun.txt'))).toBe(true);
    await call('interrupt', job.id);
    await expect.poll(async () => (await eventsOf(job, 'runner.waiting')).at(-1)?.reason).toContain('interrupted');
    await call('cancel', job.id);
  });
}
