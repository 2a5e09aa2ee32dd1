import { micromark } from 'micromark';
import { expect, test } from 'vitest';
import { withSlowBlocksAsCode } from '../../../src/lib/markdown/slow-blocks.ts';

const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');
const code = (count) =>
  lines(count, (index) => `const total_${index} = prices[${index}] * counts[${index}] + shipping; // cents`);

test.each(
  Object.entries({
    'a code block of 70 lines': `# A\n\n\`\`\`js\n${code(70)}\n\`\`\`\n\nb`,
    'one of 3000 lines in an item': `- a\n  ~~~\n${code(3000).replace(/^/gm, '  ')}\n  ~~~\n- b`,
    'one that holds a shorter fence': `\`\`\`\`\n\`\`\`\n${code(3000)}\n\`\`\`\``,
    'one with a row of digits': `\`\`\`\n${'1 2 3 '.repeat(20)}\n\`\`\``,
    'a long paragraph': 'Some **plain** words, and then a few more of them. '.repeat(150),
    'a long list': lines(2000, (index) => `${index}) an item with \`code\``),
    'a long quote': lines(1000, () => '> A line with *stress*.\n>'),
  }),
)('%s stays as it is', (_, text) => expect(withSlowBlocksAsCode(text)).toBe(text));

test.each(
  Object.entries({
    'a paragraph of marks': '*a '.repeat(50_000),
    'deep nesting': `${'> '.repeat(5000)}a`,
    'marks after a fence that ended with its item': `- a\n  \`\`\`\n${'[a '.repeat(50_000)}`,
  }),
)('%s becomes code, and what is around it is still Markdown', (_, block) => {
  const html = micromark(withSlowBlocksAsCode(`# Before\n\n${block}\n\n**After**`));
  expect(html).toMatch(/^<h1>Before<\/h1>[\s\S]*<pre><code>.{5000}[\s\S]*<strong>After<\/strong><\/p>$/);
});
