// Every reader of text that is the project's own, with the pieces that mean something to it and the most it is given.

import { maskAndFit } from '../../bots/shared/mask-and-fit.ts';
import { createInputReader } from '../../panes/dashboard/terminal/input.ts';
import { markdown } from '../../panes/dashboard/text/markdown.ts';
import { readField } from '../../src/apps/expression.ts';
import { COLUMN_TYPES } from '../../src/apps/manifest.ts';
import { toStored } from '../../src/apps/values.ts';
import { falseCitations } from '../../src/automation/threads/citations.ts';
import { sketchSteps } from '../../src/automation/workflows/edit.ts';
import { renderEvent } from '../../src/clients/shared/print.ts';
import { keyPath, parseValue } from '../../src/core/config/keys.ts';
import { homeSettings } from '../../src/core/config/schema.ts';
import { expandServers } from '../../src/engines/mcp.ts';
import { Registry } from '../../src/engines/plugin-api/registry.ts';
import { judge } from '../../src/engines/policy/judge.ts';
import { installed } from '../../src/install.ts';
import { referToFile } from '../../src/knowledge/agents/file-references.ts';
import { headingsIn, splitIntoChunks } from '../../src/knowledge/search/chunks.ts';
import { Resolver } from '../../src/knowledge/search/code/resolve.ts';
import { playerFor } from '../../src/lib/markdown/embeds.ts';
import { mentionsIn, replaceMentions } from '../../src/lib/markdown/mentions.ts';
import { withSlowBlocksAsCode } from '../../src/lib/markdown/slow-blocks.ts';
import { FILE_ADDRESS, linkUp, nameFor, splitTitle } from '../../src/lib/markdown/wiki.ts';
import { findPlainSecrets } from '../../src/lib/secrets/find.ts';
import { wrap } from '../../src/lib/text/clip.ts';
import { requireExactNumbers } from '../../src/lib/text/exact-numbers.ts';
import { PREFACE, withoutFrames } from '../../src/lib/text/framed.ts';
import { createPalette } from '../../src/lib/text/palette.ts';
import { PLACEHOLDER, readPlaceholder } from '../../src/lib/text/placeholders.ts';
import { printable } from '../../src/lib/text/printable.ts';
import { parseDollars } from '../../src/lib/text/quantities.ts';
import { readSlash } from '../../src/lib/text/slash.ts';
import { isApproval, pickIn } from '../../src/lib/text/verdicts.ts';
import { oneLine } from '../../src/lib/text/visible.ts';
import { searchable } from '../../src/lib/text/words.ts';
import { nextTime } from '../../src/lib/time/schedule.ts';
import { abridge } from '../../src/system/git/diff.ts';
import { titleFrom } from '../../src/work/tasks/create.ts';
import { FILES } from './samples.ts';

const MB = 1_000_000;
const root = installed('examples');
const [guard] = new Registry().guards;
const policy = { mode: 'auto-edit', root, home: '/home/a/.muxcrew', userHome: '/home/a', rules: [] };
const weigh = (action, more) => judge(action, { ...policy, ...more }, guard({ action, policy }));
const amount = { name: 'a', type: 'decimal' };
const sources = ['a/b.ts', 'a/b.py', 'a/b.go', 'src/b.rs', 'a/B.java'];
const resolver = new Resolver(root, sources);
const chat = { fits: () => true };

const TOML = [
  '[',
  ']',
  '{',
  '}',
  '=',
  '"',
  '"""',
  "'",
  '.',
  ',',
  '#',
  '\\',
  'a=',
  'a.',
  '[[teams]]\n',
  'constructor',
  '__proto__',
  '1979-05-27',
  'nan',
];
const YAML = [
  '- ',
  ': ',
  '? ',
  '[',
  ']',
  '{',
  '}',
  ',',
  '"',
  "'",
  '|',
  '#',
  '&a ',
  '*a',
  '<<: ',
  '!!binary ',
  '!!set ',
  '---\n',
  '~',
  '{{',
  'constructor',
];
const FRONT_MATTER = [...YAML, 'description: ', 'tools: ', '(', ')', '\\', '...\n'];
const MARKDOWN = ['`', '```', '~~~', '*', '**', '_', '# ', '> ', '- ', '1. ', '[', '](', ')', '<', '|', '|-|\n', '\\'];
const file = (name, pieces, longest) => ({
  sample: FILES[name].sample,
  read: (text) => FILES[name].read(Buffer.from(text), name),
  pieces,
  longest,
});
const text = (read, pieces, longest, sample = '') => ({ sample, read, pieces, longest });

/** Blanks, line ends and a letter are among the pieces of each. */
export const PARSERS = Object.entries({
  'a config': file('config.toml', TOML, MB),
  'a team': file('team.toml', TOML, MB),
  'a workflow': file('workflow.yaml', YAML, 200_000),
  "a workflow's sketch": text(sketchSteps, YAML, 200_000, FILES['workflow.yaml'].sample),
  'a manifest': file('app.yaml', YAML, 200_000),
  'an agent': file('agent.md', FRONT_MATTER, 200_000),
  'a skill': file('SKILL.md', FRONT_MATTER, 200_000),
  'MCP servers': file('.mcp.json', ['{', '}', '[', ']', '"', ',', ':', 'null', '"__proto__":'], MB),
  "an MCP server's variables": text(
    (url) => expandServers({ one: { url } }, {}),
    ['${', '${a:-', '}', ':-', 'constructor'],
    MB,
  ),
  'a config key': text(
    (key) => parseValue(homeSettings, keyPath(homeSettings, key), key),
    ['.', '"', 'projects.', 'plugins.', 'constructor', '['],
    200,
  ),
  'a schedule': text(
    (cron) => nextTime({ cron, zone: 'UTC' }),
    ['*', '/', '-', ',', '0', '31', 'L', 'W', '#', '?', '@', 'mon'],
    200,
    '0 9 * * 1-5',
  ),
  'an expression': text(
    (compute) => readField({ fields: [amount] }, { name: 'b', type: 'decimal', compute }),
    ['(', ')', '-', '!', '*', '?', ':', ',', '.', '1', '"', '[', 'round(', 'min('],
    1000,
    'round(a * 2, 1)',
  ),
  ...Object.fromEntries(
    Object.keys(COLUMN_TYPES).map((type) => [
      `a value of type ${type}`,
      text(
        (value) => toStored({ name: 'a', type }, value),
        ['0', '9', '-', '.', 'e', '"', '[', ']', '2027-01-31', 'T24:00', 'Z'],
        100_000,
      ),
    ]),
  ),
  'numbers in JSON': text(requireExactNumbers, ['"', '\\', '\\"', '0', '1', '.', 'e', '-'], MB),
  dollars: text(parseDollars, ['$', '1', ',', ',000', '.'], MB),
  'a command': text(
    (command) => weigh({ kind: 'command', command }),
    [
      '(',
      ')',
      '$(',
      '${',
      '{ ',
      '`',
      '"',
      "'",
      '\\',
      ';',
      '|',
      '&&',
      '<<',
      '>',
      '/',
      '../',
      '*',
      '-',
      'sh -c ',
      'env ',
      'eval ',
      'env eval ',
      'cd a;',
      'git ',
      'rm ',
    ],
    // A quarter of the limit: the library reads nested substitutions up to 256 times, which takes seconds.
    50_000,
    'cat a | grep -n b',
  ),
  'a path': text((path) => weigh({ kind: 'edit', paths: [path] }), ['/', '../', '.', '~', '.git', '*'], MB),
  "an agent's tool list": text(
    (entry) => weigh({ kind: 'command', command: 'make' }, { tools: [entry], deniedTools: [`x${entry}`] }),
    ['Bash(', ')', ':*', '*', 'mcp__'],
    200_000,
    'Bash(make a:*)',
  ),
  mentions: text(
    (brief) => [mentionsIn(brief), replaceMentions(brief, () => 'x')],
    ['@', '@"', '"', '`', '```', '~~~', ':1', '.', '('],
    MB,
    '@a b',
  ),
  'a mention of a file': text(
    (mention) => referToFile(mention, [root], []),
    [':', '1', '-', '/', '../', 'apps/expenses/app.yaml'],
    1000,
  ),
  citations: text(
    (report) => falseCitations(report, root),
    ['a/b.ts', ':1', '#L', '-', '`', '```', '](', '(', '.', '/'],
    MB,
  ),
  placeholders: text(
    (prompt) => [...prompt.matchAll(PLACEHOLDER)].map(([, name]) => readPlaceholder(name)),
    ['{{', '}}', 'steps.', 'brief', '.output'],
    100_000,
  ),
  frames: text(
    (message) => withoutFrames(PREFACE + message),
    [`<reference-${'0'.repeat(24)} kind="a" name="`, '">\n', `\n</reference-${'0'.repeat(24)}>`],
    MB,
  ),
  'a title': text((brief) => [titleFrom(brief), splitTitle(brief), nameFor(brief)], ['#', '# ', '-', '…'], MB),
  "a player's address": text(playerFor, ['https://youtu.be/', 'https://vimeo.com/', '1', '?'], MB),
  'a verdict': text((answer) => [isApproval(answer), pickIn(answer)], ['APPROVE', 'PICK', '*', '#', ':', '.', '1'], MB),
  secrets: text(
    findPlainSecrets,
    ['token', '=', ': ', '"', 'Bearer ', 'sk-', 'eyJ', '-', '.', 'BEGIN PRIVATE KEY'],
    MB,
  ),
  words: text(searchable, ['A', '_', '1', '語', '\u0301'], MB),
  'a patch': text((patch) => abridge(patch, 10), ['diff --git a b\n', '@@ ', '+'], MB),
  'text for a terminal': text(
    (output) => [oneLine(output), wrap(printable(output), 80)],
    ['\x1b', '\x1b[', '\x1b]', ';', '1', '\x07'],
    MB,
  ),
  'Markdown in a pane': text(
    (said) => renderEvent({ type: 'message', role: 'assistant', text: said }, createPalette(true, {})),
    MARKDOWN,
    65_536,
  ),
  'Markdown in the dashboard': text((said) => markdown(said, 80), MARKDOWN, 300_000),
  'Markdown for a chat': text(
    (body) => maskAndFit(chat, { key: 'a', title: 'a', body, format: 'markdown' }),
    MARKDOWN,
    MB,
  ),
  'a slash command': text((message) => readSlash(message, ['merge', 'model']), ['/', '/merge', '/mrege', '`'], MB),
  "a document's headings": text(
    (page) => splitIntoChunks(page, headingsIn(page)),
    [...MARKDOWN, '//'],
    MB,
    '# A\n\nb\n',
  ),
  'an import': text(
    (specifier) => sources.map((from) => resolver.importsOf(from, [specifier])),
    ['.', '/', '../', '::', 'super::', 'crate::', '*', '.js'],
    1000,
  ),
  'slow blocks of Markdown': text(withSlowBlocksAsCode, ['```', '~~~', '`', '*', '> ', '- ', '|'], 300_000),
  'links between pages': text(
    (page) => [linkUp(page, [{ name: 'a', title: 'A' }], () => '/a'), [...page.matchAll(FILE_ADDRESS)]],
    ['@a', '@"', '"', '`', '/wiki-files/', '/', ')'],
    300_000,
  ),
  'keys and the mouse': text(
    (sent) =>
      createInputReader(
        () => {},
        () => {},
      )(sent),
    ['\x1b', '\x1b[', '<', '0;', 'M', '\x1b[200~', '\x1b[201~'],
    100_000,
  ),
}).map(([name, parser]) => ({ ...parser, name, pieces: [...parser.pieces, ' ', '\t', '\n', '\r', 'a'] }));
