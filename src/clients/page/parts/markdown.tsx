import { micromark } from 'micromark';
import { gfmAutolinkLiteral, gfmAutolinkLiteralHtml } from 'micromark-extension-gfm-autolink-literal';
import { gfmStrikethrough, gfmStrikethroughHtml } from 'micromark-extension-gfm-strikethrough';
import { gfmTable, gfmTableHtml } from 'micromark-extension-gfm-table';
import { memo } from 'react';
import { withSlowBlocksAsCode } from '../../../lib/markdown/slow-blocks.ts';
import { visible } from '../../../lib/text/visible.ts';

// HTML stays text, an image is never fetched, and no line is hidden as a link's definition.
const LEFT_AS_TEXT = ['htmlFlow', 'htmlText', 'labelStartImage', 'definition'];
const DIALECT = {
  extensions: [
    { disable: { null: LEFT_AS_TEXT } },
    gfmTable(),
    gfmAutolinkLiteral(),
    gfmStrikethrough({ singleTilde: false }),
  ],
  htmlExtensions: [gfmTableHtml(), gfmAutolinkLiteralHtml(), gfmStrikethroughHtml()],
};

export const Markdown = memo(({ text }: { text: string }) => {
  const source = visible(text.replaceAll('\r\n', '\n'));
  const html = micromark(withSlowBlocksAsCode(source), DIALECT);
  // Markdown drops some words, such as a link's title or a table's spare cells, and a plan must hide none.
  if (lettersOf(html.replace(/<[^>]*>/g, '').replaceAll('&amp;', '&')) !== lettersOf(source))
    return <div className="prose plain">{source}</div>;
  // biome-ignore lint/security/noDangerouslySetInnerHtml: micromark escapes all HTML, and drops an address that would run.
  return <div key={text} ref={showDestinations} className="prose" dangerouslySetInnerHTML={{ __html: html }} />;
});

/** Without links' addresses, the names of languages and entities, which show in other ways. */
function lettersOf(text: string): string {
  return text.replace(/\]\(\S{0,2000}\)|(?:```|~~~) ?[\w+#-]{1,20}$|&[a-z]{2,6};|\P{L}/gmu, '');
}

/** A link shows where it leads, and leads only to the web. */
function showDestinations(prose: HTMLElement | null): void {
  for (const link of prose?.querySelectorAll('a') ?? []) {
    const [href, label] = [link.getAttribute('href') ?? '', link.textContent];
    if (href && !href.endsWith(label)) {
      link.before(`${label} (`);
      link.after(')');
    }
    if (/^https?:\/\//.test(href)) Object.assign(link, { textContent: href, target: '_blank', rel: 'noreferrer' });
    else link.replaceWith(href.replace(/^mailto:/, '') || label);
  }
}

/** Exact text: nothing in it is hidden, and a diff has its colours. */
export function Code({ text, isDiff = text.startsWith('@@') }: { text: string; isDiff?: boolean }) {
  const shown = visible(text);
  if (!isDiff) return <pre>{shown}</pre>;
  const runs = shown.match(/(?:^\+.*\n?)+|(?:^-.*\n?)+|(?:^(?![-+]).*\n?)+/gm) ?? [];
  return (
    <pre>
      {runs.map((run, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the text never changes.
        <span key={index} className={{ '+': 'added', '-': 'removed' }[run.charAt(0)]}>
          {run}
        </span>
      ))}
    </pre>
  );
}
