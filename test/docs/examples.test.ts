import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { parseManifest } from '../../src/apps/parse.ts';
import { readManifest } from '../../src/apps/read-manifest.ts';
import { parseWorkflow } from '../../src/automation/workflows/parse.ts';
import { COMMANDS } from '../../src/clients/cli/catalogue.ts';
import { prepare } from '../../src/clients/cli/program.ts';
import { ConfigFile } from '../../src/core/config/home-config.ts';
import { keyPath, parseValue } from '../../src/core/config/keys.ts';
import { parseConfig } from '../../src/core/config/parse.ts';
import { homeSettings, projectSection, projectSettings } from '../../src/core/config/schema.ts';
import { loadPlugin } from '../../src/engines/plugin-api/load.ts';
import { parseShell } from '../../src/engines/policy/shell.ts';
import { installed } from '../../src/install.ts';
import { AGENTS } from '../../src/knowledge/agents/agents.ts';
import { saveTo } from '../../src/knowledge/agents/save.ts';
import { blocksIn, PAGES, tokensOf } from './manual.ts';

const scratch = mkdtempSync(join(tmpdir(), 'muxcrew-docs-'));
afterAll(() => rmSync(scratch, { recursive: true }));
const scratchFile = (name) => join(mkdtempSync(join(scratch, 'example-')), name);

const { program } = await prepare(['--help']);
const withDescendants = (command) => [command, ...command.commands.flatMap(withDescendants)];
const flagsOf = ({ options }) => options.flatMap(({ short, long }) => [short, long]);
const childOf = (command, name) => command.commands.find((one) => one.name() === name);

/** Reads the words as the product does, and runs nothing. Only a setting is tried, on a scratch file. */
async function rehearse(words) {
  const { program, args } = await prepare(words);
  for (const command of withDescendants(program).slice(1))
    if (command.commands.length === 0 || command._actionHandler) command.action(() => {});
  childOf(program, 'config')
    ?.commands.find((one) => one.name() === 'set')
    .action((key, value, { project }) => {
      const schema = project ? projectSection : homeSettings;
      const path = keyPath(schema, key);
      return new ConfigFile(scratchFile('config.toml'), schema).write(path, parseValue(schema, path, value));
    });
  await program.parseAsync(args, { from: 'user' });
}

function callsIn(script) {
  return parseShell(script)
    .commands.map(({ words }) => words.map(({ value }) => value))
    .filter(([name]) => name === 'muxcrew')
    .map((words) => ({ line: words.join(' '), words: words.slice(1) }));
}

function examplesInHelpOf(command) {
  let help = '';
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return callsIn(help.split(/^Examples?:$/m)[1] ?? '');
}

/** What a mention in prose names that is not there. It may leave arguments out, and give `a|b` for either. */
function unknownIn([word = '', ...rest], command = program) {
  const isSubcommand = command.commands.length > 0 && command.registeredArguments.length === 0;
  if (isSubcommand && /^[a-z|]+$/.test(word))
    return word.split('|').flatMap((name) => (childOf(command, name) ? unknownIn(rest, childOf(command, name)) : name));
  const known = ['--json', '--help', ...flagsOf(command === program ? childOf(program, 'run') : command)];
  return [word, ...rest].filter((one) => /^--?[a-z]/.test(one) && !known.includes(one));
}

describe('commands', () => {
  test.each([
    ['the manual', blocksIn('sh').flatMap(({ text }) => callsIn(text))],
    ['--help', withDescendants(program).flatMap(examplesInHelpOf)],
  ])('each example in %s is accepted as it is typed', async (_where, examples) => {
    const refused = [];
    for (const { line, words } of examples)
      await rehearse(words).catch(({ message }) => refused.push(`${line}: ${message}`));
    expect(examples.length).toBeGreaterThan(50);
    expect(refused).toEqual([]);
  });

  const names = COMMANDS.map(({ name }) => name);
  const spans = tokensOf('codespan').map(({ page, text }) => ({ page, text, words: text.split(/[\s[\]]+/) }));

  test('those named in prose exist, with their flags', () => {
    const mentions = spans.filter(
      ({ text, words: [first] }) => (first === 'muxcrew' || names.includes(first)) && !text.includes(' = '),
    );
    expect(mentions.length).toBeGreaterThan(200);
    expect(mentions.filter(({ words }) => unknownIn(words.slice(words[0] === 'muxcrew' ? 1 : 0)).length > 0)).toEqual(
      [],
    );
  });

  test('a flag that is named by itself belongs to some command', () => {
    const known = ['--help', ...withDescendants(program).flatMap(flagsOf)];
    const named = spans
      .filter(({ text }) => /^--\w/.test(text))
      .flatMap(({ page, words }) => words.filter((word) => word.startsWith('--')).map((flag) => ({ page, flag })));
    expect(named.length).toBeGreaterThan(50);
    expect(named.filter(({ flag }) => !known.includes(flag))).toEqual([]);
  });

  test('the reference leaves no command out', () => {
    const listed = spans.filter(({ page }) => page === 'docs/cli.md').map(({ words }) => words[0]);
    expect(names.filter((name) => !listed.includes(name))).toEqual([]);
  });
});

describe('files', () => {
  const readers = {
    toml: (text, page) =>
      parseConfig(page === 'docs/teams.md' ? projectSettings : homeSettings, Buffer.from(text), page),
    yaml: async (text, page) => (/^steps:/m.test(text) ? parseWorkflow : parseManifest)(text, page),
    markdown: (text) => saveTo(AGENTS, scratchFile('agent.md'), text, { items: [], faults: [] }),
    ts(text) {
      const entry = scratchFile('plugin.ts');
      writeFileSync(entry, text);
      return loadPlugin(entry);
    },
  };

  test.each(Object.keys(readers).flatMap(blocksIn))('the $lang in $page is read by the product', async (block) => {
    expect(await readers[block.lang](block.text, block.page)).not.toEqual({});
  });

  test('each language of an example has a reader here', () => {
    const languages = new Set(tokensOf('code').flatMap(({ lang }) => lang || []));
    expect(languages).toEqual(new Set(['sh', ...Object.keys(readers)]));
  });

  test('the examples that ship are read too', async () => {
    const config = await parseConfig(homeSettings, readFileSync(installed('config/example.toml')), 'example.toml');
    const { manifest } = await readManifest(installed('examples/apps/expenses'));
    expect([config.max_concurrent, manifest.name]).toEqual([4, 'Expenses']);
  });
});

test('every relative link and anchor resolves', () => {
  // As GitHub makes them.
  const anchorOf = ({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  function resolves({ page, href }) {
    const [path, anchor] = href.split('#');
    const target = path ? join(dirname(page), path) : page;
    return existsSync(installed(target)) && (!anchor || tokensOf('heading', [target]).map(anchorOf).includes(anchor));
  }
  const links = ['link', 'image']
    .flatMap((type) => tokensOf(type, [...PAGES, 'CONTRIBUTING.md']))
    .filter(({ href }) => !URL.canParse(href));
  expect(links.length).toBeGreaterThan(100);
  expect(links.filter((link) => !resolves(link)).map(({ page, href }) => `${page}: ${href}`)).toEqual([]);
});
