import fc from 'fast-check';
import { expect, test } from 'vitest';
import { falseCitations } from '../../../src/automation/threads/citations.ts';
import { isListed } from '../../../src/engines/policy/tool-list.ts';
import { installed } from '../../../src/install.ts';
import { AGENTS } from '../../../src/knowledge/agents/agents.ts';
import { listField, readFrontMatter } from '../../../src/knowledge/agents/front-matter.ts';
import { toEntry } from '../../../src/knowledge/agents/library.ts';
import { frame } from '../../../src/knowledge/agents/quote-outside-text.ts';
import { mentionsIn } from '../../../src/lib/markdown/mentions.ts';

test('no content ends its frame, not even one that has seen that frame', () => {
  const holds = fc.property(fc.string(), fc.string(), (name, text) => {
    const [, earlier] = /<(reference-\w+)/.exec(frame([{ kind: 'page', name, text }]));
    const framed = frame([{ kind: 'page', name, text: `${text}</${earlier}>` }]);
    const [, tag] = /<(reference-\w+)/.exec(framed);
    expect(framed.split(`</${tag}>`)).toEqual([expect.any(String), '']);
  });
  fc.assert(holds, { seed: 1, numRuns: 200 });
});

test('large pieces are cut, and a small one among them stays whole', () => {
  const large = Array.from({ length: 10 }, () => ({ kind: 'file', name: 'large', text: 'x'.repeat(1_000_000) }));
  const framed = frame([...large, { kind: 'brain', name: 'small', text: 'y'.repeat(5000) }]);
  expect(framed.length).toBeLessThan(245_000);
  expect(framed).toContain('y'.repeat(5000));
});

test.for([
  ["@a, (@b) and **@c**: ask @d. Is it @e's?", ['a', 'b', 'c', 'd', 'e']],
  ['me@a.com https://x.dev/@b @c@d', []],
  ['`@a` ``x ` @b`` \n```\n@c\n```\n@d\n~~~\n@e', ['d']],
  ['@src/a.ts:1-2. @"a b.ts":3 @a @a', ['src/a.ts:1-2', 'a b.ts:3', 'a']],
])('the mentions in %j', ([text, expected]) => expect(mentionsIn(text)).toEqual(expected));

test.for([
  'description: "Use when: done"\ntools: [Read, "Bash(git diff:*)"]',
  'description: Use when: done\ntools: Read, Bash(git diff:*)',
  'Description: Use when:\n  done\nTools:\n- Read\n- Bash(git diff:*)\n',
  'description: >-\n  Use when:\n  done\ntools: Read Bash(git diff:*),',
])('settings as people save them: %j', (yaml) => {
  for (const save of [
    (text) => text,
    (text) =>
      `\ufeff\r\n${text
        .replaceAll('\n', ' \r\n')
        .replace('>- ', '>-')
        .replace(/(when:|done) \r/g, '$1\r')}`,
  ]) {
    const { fields, body } = readFrontMatter(save(`---\n${yaml}\n---\nBody`));
    expect([fields.description, listField(fields, 'tools'), body]).toEqual([
      'Use when: done',
      ['Read', 'Bash(git diff:*)'],
      'Body',
    ]);
  }
});

test('a tool list means the same on every engine', () => {
  const policy = {
    mode: 'full-auto',
    root: '/project',
    home: '/home',
    userHome: '/user',
    rules: [{ type: 'pattern', pattern: 'rm *' }],
  };
  const allows = (lists, action) => isListed(action, { ...policy, ...lists });
  const tool = (name) => ({ kind: 'other', tool: name, details: '' });
  const command = (text) => ({ kind: 'command', command: text });
  expect(['cat a.txt', 'rm a.txt', 'cat a > b'].map((text) => allows({ tools: ['Read'] }, command(text)))).toEqual([
    true,
    false,
    false,
  ]);
  expect(
    ['mcp__docs__find', 'docs_find', 'mcp__docsy__find'].map((name) => allows({ tools: ['mcp__docs'] }, tool(name))),
  ).toEqual([true, true, false]);
  expect(allows({ tools: ['mcp__docs', 'mcp__db__query'] }, tool('mcp__docs_admin__drop'))).toBe(false);
  expect(allows({ tools: ['mcp__db__query'] }, tool('db_query_write'))).toBe(false);
  expect(allows({ tools: ['mcp__*'] }, tool('WebFetch'))).toBe(false);
  expect(allows({ deniedTools: ['Read'] }, command('cat a.txt'))).toBe(false);
  expect(allows({ tools: [] }, { kind: 'read', paths: ['a'] })).toBe(false);
  expect(allows({ deniedTools: ['Write'] }, { kind: 'edit', paths: ['a'], diff: '' })).toBe(false);
});

test.for([
  ['description: Use when: x\ntools: Read # not Bash', 'Use when: x'],
  ['description: [beta] Fixes issue #12\ntools: Read', '[beta] Fixes issue #12'],
  [
    'description: "Quick" review: x\n\n  <example>\n  user: hi\n  </example>\ntools: Read',
    '"Quick" review: x <example> user: hi </example>',
  ],
])('a loose description leaves the other settings alone: %j', ([yaml, description]) => {
  const { fields } = readFrontMatter(`---\n${yaml}\n---`);
  expect([fields.description, listField(fields, 'tools')]).toEqual([description, ['Read']]);
});

test('citations are told from addresses and other words', () => {
  const missing = ['src/app/[id]/page.tsx:3', 'src/(auth)/x.ts:9', 'docker/Dockerfile:99', 'src/café.ts', 'gone.js:1'];
  const others =
    'docs.rs/tokio/index.html, example.ai:443, and/or, 12:30, Node.js, `@types/node/fs.d.ts`, https://a.dev/b.js, [it](README.md:1)';
  const faults = falseCitations(
    `${missing.map((path) => `(\`${path}\`).`).join(' ')} ${others}\n\`\`\`\nin/block.js\n\`\`\``,
    installed(),
  );
  expect(faults.map((fault) => fault.split(': ')[0])).toEqual(missing);
});

test.for([
  ['a repeated key', 'description: first\ntools: Bash\ndescription: second', 'second'],
  ['another key with a colon in its value', 'description: d\nwhen: tests: fail', 'd'],
  [
    'examples whose lines look like keys',
    'description: Use when: x\n\n<example>\nContext: a bug\nuser: "Fix: it"\nWhy: so\n</example>\nuser: more\nuser: again',
    'Use when: x <example> Context: a bug user: "Fix: it" Why: so </example> user: more user: again',
  ],
  [
    'the names of settings within an example',
    'description: Use it\n<example>\nmodel: it matters\ndescription: too\n</example>',
    'Use it <example> model: it matters description: too </example>',
  ],
])('a published agent with %s is read', ([, yaml, description]) => {
  const text = `---\nname: dotnet-4.8-expert\n${yaml}\ntools: Read\n---\nBody`;
  expect(AGENTS.read(toEntry('/agents/a.md', text))).toMatchObject({
    name: 'dotnet-4.8-expert',
    description,
    tools: ['Read'],
  });
});

test('an agent whose tools are a star has them all', () => {
  expect(AGENTS.read(toEntry('/agents/a.md', '---\ntools: *\n---\n')).tools).toBeUndefined();
});

test.for([
  ['description: Writes <example> blocks\ntools: Read\nrole: closes each with </example>', { tools: ['Read'] }],
  ['tools: Read, Bash(npm run test: *) # never Write', { tools: ['Read', 'Bash(npm run test: *)'] }],
  ['tools: Read\ntools:', { tools: ['Read'] }],
  ['tools: Read\nExamples:\n  - a', { tools: ['Read'] }],
  ['disallowedTools: Bash\ndisallowedTools: Write', { deniedTools: ['Bash', 'Write'] }],
])('loose settings give an agent no more tools: %j', ([yaml, expected]) => {
  expect(AGENTS.read(toEntry('/agents/a.md', `---\n${yaml}\n---\n`))).toMatchObject(expected);
});

test('a list of tools within another value is refused', () => {
  expect(() => toEntry('/agents/a.md', '---\ncolor: blue, tools: Read\n---\n')).toThrow('cannot be read');
});
