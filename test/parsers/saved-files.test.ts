import { expect, test } from 'vitest';
import { FILES } from './samples.ts';

const SAME = undefined;
const inUtf16 = (text) => Buffer.from(text, 'utf16le');
const EVERY_FILE = Object.keys(FILES);
const MARKDOWN = ['agent.md', 'SKILL.md'];
const STRICT = EVERY_FILE.filter((name) => !MARKDOWN.includes(name));

/** How it was saved, and what the refusal says if there must be one. */
const WAYS = [
  ['with a byte order mark', EVERY_FILE, (text) => `\ufeff${text}`, SAME],
  ['with CRLF', EVERY_FILE, (text) => text.replaceAll('\n', '\r\n'), SAME],
  ['by Notepad', EVERY_FILE, (text) => `\ufeff${text.trimEnd().replaceAll('\n', '\r\n')}`, SAME],
  ['with CR', EVERY_FILE, (text) => text.replaceAll('\n', '\r'), SAME],
  ['with mixed line ends', EVERY_FILE, (text) => text.replace(/\n(.*\n)/g, '\r\n$1'), SAME],
  ['between empty lines', EVERY_FILE, (text) => `\n \n${text}\n\n`, SAME],
  // Those at the end of a line within a text are part of that text.
  ['with trailing blanks', EVERY_FILE, (text) => text.replace(/^(---|.*[:=] .*[^"|>-]|.*\w"|\[.*)$/gm, '$& \t'), SAME],
  ['in UTF-16', EVERY_FILE, (text) => inUtf16(`\ufeff${text}`), 'Save it as UTF-8'],
  ['in big-endian UTF-16', EVERY_FILE, (text) => inUtf16(`\ufeff${text}`).swap16(), 'Save it as UTF-8'],
  ['in UTF-16 with no mark', EVERY_FILE, (text) => inUtf16(text.replace(/[^\n -~]/gu, 'e')), 'Save it as UTF-8'],
  ['in Windows-1252', EVERY_FILE, (text) => Buffer.from(`${text}# é\n`, 'latin1'), 'Save it as UTF-8'],
  ['with the fence of a chat', EVERY_FILE, (text) => `\`\`\`text\n${text}\`\`\`\n`, 'Remove the lines of ```'],
  ['with no-break spaces', STRICT, (text) => text.replace(/([:=]) /g, '$1\u00a0'), 'no-break'],
  ['with no-break spaces after ---', MARKDOWN, (text) => text.replaceAll('---', '---\u00a0'), SAME],
  ['with a no-break space after a key', ['agent.md'], (text) => text.replace('tools:', 'tools\u00a0:'), SAME],
  ['with a space after a key', ['agent.md'], (text) => text.replace('tier:', 'tier :'), SAME],
  ['with a key in quotes', ['agent.md'], (text) => text.replace('tier:', '"tier":'), SAME],
  ['with a star for its tools', ['agent.md'], (text) => text.replace('tools: Read', 'tools: *Read'), 'tools: *Read'],
  ['with a bracket left open', ['agent.md'], (text) => text.replace(':*)', ':*'), 'never closed'],
  [
    'with a value left out',
    ['workflow.yaml', 'app.yaml'],
    (text) => text.replace(/name: .*/, 'name:'),
    ':1: name is empty',
  ],
  ['with a comment', ['.mcp.json'], (text) => `// Ours\n${text}`, 'no comments'],
  ['with a trailing comma', ['.mcp.json'], (text) => text.replace('"."', '".",'), 'no comma before'],
];

test.for(WAYS.flatMap(([way, names, save, refusal]) => names.map((name) => [name, way, save, refusal])))(
  '%s saved %s reads like a clean one, or is refused with the cause',
  async ([name, , save, refusal]) => {
    const { sample, read } = FILES[name];
    const readBytes = async (content) => read(Buffer.from(content), name);
    const saved = save(sample);
    expect(saved).not.toEqual(sample);
    if (refusal) await expect(readBytes(saved)).rejects.toThrow(refusal);
    else expect(await readBytes(saved)).toEqual(await readBytes(sample));
  },
);

test.for([
  ['workflow.yaml', 'defaults:\n  model:\u00a0easy\nsteps:\n  - id: a\n    prompt: Do it\n', /:2: .*no-break/],
  ['workflow.yaml', 'steps:\n  - id:\u00a0a\n', /:2: .*no-break/],
  ['agent.md', '---\nname: a\ndescription:\u00a0For tests:\n<example>\n</example>\n---\n', /"description.*no-break/],
])('%s is refused at the no-break space that made another line wrong', async ([name, text, refusal]) => {
  await expect(async () => FILES[name].read(Buffer.from(text), name)).rejects.toThrow(refusal);
});
