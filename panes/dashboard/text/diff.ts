import type { Line, Style } from './line.ts';
import { paragraphs } from './wrap.ts';

function styleOfDiffLine(line: string): Style {
  if (line.startsWith('@@')) return 'code';
  if (line.startsWith('+')) return 'good';
  return line.startsWith('-') ? 'bad' : 'plain';
}

export function diffLines(diff: string, width: number): Line[] {
  return diff
    .trimEnd()
    .split('\n')
    .flatMap((line) => paragraphs(line, width, styleOfDiffLine(line)));
}
