import type { ListedFile, Section } from '../../src/core/decisions/sections.ts';
import { oneLine } from '../../src/lib/text/visible.ts';
import type { Part } from './mask-and-fit.ts';

const CHECK_MARKS = { passed: '✅', failed: '❌', none: '⚠️' };

/** Only an agent's words are quoted, so none of them can pass for a fact of muxcrew's. */
export function toPart(section: Section): Part {
  const { text } = section;
  switch (section.kind) {
    case 'warning':
      return { text: `⚠️ ${text}`, isVital: true };
    case 'check':
      return { text: `${CHECK_MARKS[section.state]} ${text}`, isVital: true };
    case 'files': {
      const lines = [...section.files.map(describeFile), ...(section.more > 0 ? [`and ${section.more} more`] : [])];
      return lines.length > 0 ? { heading: text, text: lines.join('\n'), format: 'code' } : { text };
    }
    case 'summary':
      return { heading: section.heading, text, format: 'markdown', look: 'quote' };
    case 'code':
      return { heading: section.heading, text, format: 'code' };
    case 'cost':
      return { text, look: 'small' };
    case 'note':
      return { text };
  }
}

function describeFile({ path, added, removed, flag }: ListedFile): string {
  return `${oneLine(path)}  ${added === null ? 'binary' : `+${added} -${removed}`}${flag ? `  ← ${flag}` : ''}`;
}
