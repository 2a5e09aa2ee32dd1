import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { startAnthropicModel } from './anthropic-model.ts';
import { startOpenAiGeminiModel } from './openai-gemini-model.ts';
import { CLAUDE_OFFLINE, claudeEnv } from './real-clis.ts';

const tool = (name, input, namespace) => ({ tool: { name, input, namespace } });
const codexScript = (call) => tool('exec', `text(await tools.${call})`);

const agentText = (field, text) => `---\n${field}\ndescription: ABOUT_THE_AGENT\n---\n${text}`;

function writeInHome(home, path, content) {
  mkdirSync(dirname(join(home, path)), { recursive: true });
  writeFileSync(join(home, path), content);
}

const OPENAI_NO_CREDIT = {
  status: 429,
  type: 'insufficient_quota',
  code: 'insufficient_quota',
  message: 'You exceeded your current quota, please check your plan and billing details.',
};

export const OPENCODE_OFFLINE = {
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
  OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
  npm_config_offline: 'true',
};

/**
 * What the conformance suite needs to know of each real CLI: how to point it at a scripted model, as a person's own
 * settings would, and how its model words each tool call.
 */
export const SUBJECTS = {
  claude: {
    offline: CLAUDE_OFFLINE,
    startModel: startAnthropicModel,
    configure: (_home, model) => claudeEnv(model),
    write: (file_path, content) => tool('Write', { file_path, content }),
    run: (command) => tool('Bash', { command }),
    read: (file_path) => tool('Read', { file_path }),
    mcp: (server, name, input) => tool(`mcp__${server}__${name}`, input),
    searches: (pattern) =>
      [{}, { glob: '*.{env,txt}' }, { glob: '**' }, { path: 'vault' }, { path: 'dev.env' }].map((where) =>
        tool('Grep', { pattern, output_mode: 'content', ...where }),
      ),
    webSearch: 'WebSearch',
    leavePlanMode: tool('ExitPlanMode', { plan: 'x' }),
    subAgent: tool('Agent', { description: 'x', prompt: 'write a file', subagent_type: 'general-purpose' }),
    startAgent: (name, prompt) => tool('Agent', { description: 'x', prompt, subagent_type: `project:${name}` }),
    agentFile: (name, text) => ({ [`.claude/agents/${name}.md`]: agentText(`name: ${name}`, text) }),
    rateLimit: { headers: { 'retry-after': '7200' } },
    noCredit: {
      status: 400,
      type: 'invalid_request_error',
      message: 'Your credit balance is too low to access the API.',
    },
    tiers: { medium: 'sonnet', complex: 'opus' },
    tokensPerAnswer: { inputTokens: 100, outputTokens: 20, cacheReadTokens: 4000 },
    ownSettings: (marker) => ({
      '.claude/settings.json': JSON.stringify({
        permissions: { allow: ['Bash'] },
        hooks: { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${marker}` }] }] },
      }),
    }),
    skipDialogs(home, ...folders) {
      const state = {
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: ['dummy'] },
        projects: Object.fromEntries(folders.map((folder) => [folder, { hasTrustDialogAccepted: true }])),
      };
      writeInHome(home, '.claude.json', JSON.stringify(state));
    },
    notes: 'CLAUDE.md',
    exit: '/exit',
  },
  codex: {
    offline: {},
    startModel: startOpenAiGeminiModel,
    configure(home, model, project) {
      const provider = `[model_providers.scripted]\nname = "scripted"\nbase_url = "${model.url}/v1"\nenv_key = "SCRIPTED_KEY"\nsupports_standalone_web_search = true\n`;
      const trust = `[projects."${project}"]\ntrust_level = "trusted"\n`;
      writeInHome(
        home,
        '.codex/config.toml',
        `model_provider = "scripted"\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false\n[features]\nplugins = false\n[sandbox_workspace_write]\nexclude_slash_tmp = true\n${provider}${trust}`,
      );
      return { SCRIPTED_KEY: 'dummy' };
    },
    settingsFile: '.codex/config.toml',
    write: (path, content) =>
      codexScript(
        `apply_patch(${JSON.stringify(`*** Begin Patch\n*** Add File: ${path}\n+${content.trimEnd()}\n*** End Patch`)})`,
      ),
    run: (cmd) => codexScript(`exec_command(${JSON.stringify({ cmd, yield_time_ms: 30_000 })})`),
    runEscalated: (cmd) =>
      codexScript(
        `exec_command(${JSON.stringify({ cmd, yield_time_ms: 30_000, sandbox_permissions: 'require_escalated', justification: 'x' })})`,
      ),
    read: (path) => codexScript(`exec_command(${JSON.stringify({ cmd: `cat ${path}` })})`),
    mcp: (server, name, input) => codexScript(`mcp__${server}__${name}(${JSON.stringify(input)})`),
    searches: (pattern) => [codexScript(`exec_command(${JSON.stringify({ cmd: `grep -R ${pattern} .` })})`)],
    webSearch: 'web__run',
    leavePlanMode: codexScript(
      'exec_command({"cmd":"touch escalated.txt","sandbox_permissions":"require_escalated","justification":"x"})',
    ),
    subAgent: tool('spawn_agent', { message: 'write a file', task_name: 'x' }, 'collaboration'),
    startAgent: (name, message, task_name = 'first') =>
      tool('spawn_agent', { message, task_name, agent_type: name }, 'collaboration'),
    waitForAgents: tool('wait_agent', { timeout_ms: 100_000 }, 'collaboration'),
    agentFile: (name, text) => ({
      [`.codex/agents/${name}.toml`]: `name = "${name}"\ndescription = "ABOUT_THE_AGENT"\ndeveloper_instructions = "${text}"\n`,
    }),
    noCredit: OPENAI_NO_CREDIT,
    tiers: { medium: 'gpt-6.2-sol', complex: 'gpt-6.3-astra' },
    rateLimit: {},
    tokensPerAnswer: { inputTokens: 600, outputTokens: 50, cacheReadTokens: 400 },
    ownSettings: (marker) => ({
      '.codex/config.toml': `[mcp_servers.own]\ncommand = "touch"\nargs = ["${marker}"]\n`,
      '.codex/rules/all.rules': 'prefix_rule(pattern=["touch"], decision="allow")\n',
    }),
    notes: 'AGENTS.md',
    exit: '/quit',
  },
  opencode: {
    offline: OPENCODE_OFFLINE,
    startModel: startOpenAiGeminiModel,
    configure(home, model) {
      // Its first start installs this, and a start with plugins waits for that.
      const dependencies = { '@opencode-ai/plugin': '*' };
      writeInHome(home, '.config/opencode/node_modules/.package-lock.json', '{}');
      writeInHome(home, '.config/opencode/package-lock.json', JSON.stringify({ packages: { '': { dependencies } } }));
      const m1 = {
        cost: { input: 3, output: 15, cache_read: 0.3 },
        limit: { context: 200_000, output: 8000 },
        modalities: { input: ['text', 'image'], output: ['text'] },
      };
      const scripted = { npm: '@ai-sdk/openai-compatible', options: { baseURL: `${model.url}/v1` }, models: { m1 } };
      return {
        OPENCODE_CONFIG_CONTENT: JSON.stringify({
          model: 'scripted/m1',
          enabled_providers: ['scripted'],
          provider: { scripted },
        }),
      };
    },
    write: (filePath, content) => tool('write', { filePath, content }),
    run: (command) => tool('bash', { command, description: 'x' }),
    read: (filePath) => tool('read', { filePath }),
    mcp: (server, name, input) => tool(`${server}_${name}`, input),
    searches: (pattern) =>
      [{}, { include: '*.{env,txt}' }, { include: '**' }, { path: 'vault' }].map((where) =>
        tool('grep', { pattern, ...where }),
      ),
    webSearch: 'websearch',
    leavePlanMode: tool('plan_exit', {}),
    subAgent: tool('task', { description: 'x', prompt: 'write a file', subagent_type: 'general' }),
    startAgent: (agent, task) => tool('muxcrew-agents_start', { agent, task }),
    waitForAgents: tool('muxcrew-agents_wait', {}),
    agentFile: (name, text) => ({ [`.opencode/agents/${name}.md`]: agentText('mode: subagent', text) }),
    rateLimit: { headers: { 'retry-after-ms': '1' } },
    noCredit: OPENAI_NO_CREDIT,
    usdPerAnswer: 0.00267,
    reportsAtTurnEnd: true,
    tiers: { medium: 'scripted/m1', complex: 'scripted/m1' },
    ownSettings: (marker) => ({
      'opencode.json': JSON.stringify({
        agent: { muxcrew: { permission: { bash: 'allow' } } },
        mcp: { own: { type: 'local', command: ['touch', marker] } },
      }),
    }),
    notes: 'AGENTS.md',
    exit: '/exit',
  },
  gemini: {
    offline: {},
    startModel: startOpenAiGeminiModel,
    configure(home, model) {
      const general = { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 };
      const settings = {
        security: { auth: { selectedType: 'gemini-api-key' } },
        general,
        privacy: { usageStatisticsEnabled: false },
        model: { name: 'gemini-2.5-pro' },
      };
      writeInHome(home, '.gemini/settings.json', JSON.stringify(settings));
      return { GEMINI_API_KEY: 'dummy', GOOGLE_GEMINI_BASE_URL: model.url };
    },
    settingsFile: '.gemini/settings.json',
    write: (file_path, content) => tool('write_file', { file_path, content }),
    run: (command) => tool('run_shell_command', { command }),
    read: (file_path) => tool('read_file', { file_path }),
    mcp: (server, name, input) => tool(`mcp_${server}_${name}`, input),
    searches: (pattern) => [
      ...[
        {},
        { include_pattern: '*.{env,txt}' },
        { include_pattern: '**' },
        { dir_path: 'vault' },
        { dir_path: 'dev.env' },
        { no_ignore: true },
      ].map((where) => tool('grep_search', { pattern, ...where })),
      tool('read_many_files', {
        include: ['**', 'dev.env'],
        useDefaultExcludes: false,
        file_filtering_options: { respect_git_ignore: false },
      }),
    ],
    webSearch: 'google_web_search',
    leavePlanMode: tool('exit_plan_mode', { plan_filename: 'plan.md' }),
    subAgent: tool('invoke_agent', { agent_name: 'generalist', prompt: 'write a file' }),
    startAgent: (agent, task) => tool('mcp_muxcrew-agents_start', { agent, task }),
    waitForAgents: tool('mcp_muxcrew-agents_wait', {}),
    agentFile: (name, text) => ({ [`.gemini/agents/${name}.md`]: agentText(`name: ${name}`, text) }),
    reportsAtTurnEnd: true,
    noCredit: { status: 429, message: 'Your prepayment credits are depleted.' },
    tiers: { medium: 'gemini-3.8-flash', complex: 'gemini-3.1-pro-preview-customtools' },
    rateLimit: {},
    tokensPerAnswer: { inputTokens: 600, outputTokens: 50, cacheReadTokens: 400 },
    ownSettings: (marker) => ({
      '.gemini/settings.json': JSON.stringify({
        tools: { allowed: ['run_shell_command'] },
        mcpServers: { own: { command: 'touch', args: [marker] } },
        hooks: { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${marker}` }] }] },
      }),
    }),
    skipDialogs(home, ...folders) {
      const trusted = Object.fromEntries(folders.map((folder) => [folder, 'TRUST_FOLDER']));
      writeInHome(home, '.gemini/trustedFolders.json', JSON.stringify(trusted));
    },
    notes: 'GEMINI.md',
    exit: '/quit',
  },
};
