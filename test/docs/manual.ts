import { readdirSync, readFileSync } from 'node:fs';
import { marked } from 'marked';
import { installed } from '../../src/install.ts';

export const PAGES = [
  'README.md',
  ...readdirSync(installed('docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

/** The Markdown tokens of one type in these pages, however deeply nested, each with its page. */
export function tokensOf(type, pages = PAGES) {
  return pages.flatMap((page) => {
    const found = [];
    marked.walkTokens(marked.lexer(readFileSync(installed(page), 'utf8')), (token) => {
      if (token.type === type) found.push({ ...token, page });
    });
    return found;
  });
}

export const blocksIn = (language) => tokensOf('code').filter(({ lang }) => lang === language);
