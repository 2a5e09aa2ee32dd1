import type { ListedFile, Section } from '../../../src/core/decisions/sections.ts';
import { diffLines } from '../text/diff.ts';
import { gap, type Line, type Style, span } from '../text/line.ts';
import { markdown } from '../text/markdown.ts';
import { hang, paragraphs, wrap } from '../text/wrap.ts';

type Quoted = Section & { kind: 'summary' | 'code' };

const CHECK_LOOKS = { passed: ['✓', 'good'], failed: ['✗', 'bad'], none: ['–', 'warn'] } as const;

const isQuoted = (section: Section | undefined): section is Quoted =>
  section?.kind === 'summary' || section?.kind === 'code';

export function drawSections(sections: Section[], width: number): Line[] {
  return sections.flatMap((section, index) => {
    const before = sections[index - 1];
    const isApart = before && (isQuoted(section) || isQuoted(before));
    return [...(isApart ? [[]] : []), ...drawSection(section, width)];
  });
}

function drawSection(section: Section, width: number): Line[] {
  const marked = (mark: string, style: Style) =>
    hang(paragraphs(section.text, width - 2, style), [span(`${mark} `, style)]);
  switch (section.kind) {
    case 'warning':
      return marked('!', 'bad');
    case 'check':
      return marked(CHECK_LOOKS[section.state][0], CHECK_LOOKS[section.state][1]);
    case 'note':
    case 'cost':
      return paragraphs(section.text, width);
    case 'files':
      return [
        ...paragraphs(section.text, width),
        ...section.files.flatMap((file) => drawFile(file, width)),
        ...(section.more > 0 ? [[span(`  and ${section.more} more`, 'faint')]] : []),
      ];
    default:
      return drawQuoted(section, width);
  }
}

/** Every line is behind a bar, so that none can pass for one of muxcrew's own. */
function drawQuoted({ kind, heading, text }: Quoted, width: number): Line[] {
  const bar = [kind === 'summary' ? span('┃ ', 'review') : span('│ ', 'border')];
  const exactly = text.startsWith('@@') ? diffLines : paragraphs;
  const lines = (kind === 'summary' ? markdown : exactly)(text.trimEnd(), width - 2);
  return [
    ...(heading ? paragraphs(heading, width, kind === 'summary' ? 'review' : 'faint') : []),
    ...hang(lines, bar, bar),
  ];
}

function drawFile({ path, added, removed, flag }: ListedFile, width: number): Line[] {
  const size = added === null ? [span('binary', 'faint')] : [span(`+${added} `, 'good'), span(`-${removed}`, 'bad')];
  const line = [span(path, flag ? 'warn' : 'plain'), gap(2), ...size, span(flag ? `  ${flag}` : '', 'warn')];
  return hang(wrap(line, width - 2), [span(flag ? '! ' : '  ', 'warn')]);
}
