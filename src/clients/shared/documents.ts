import type { Output } from './client.ts';

export interface DocumentLine {
  place: string | null;
  /** Within its place, as a hit counts it. */
  number: number;
  text: string;
}

export interface Passage {
  place: string | null;
  startLine: number;
  endLine: number;
}

export function linesOfDocument({ parts }: Output<'spaces.read'>): DocumentLine[] {
  return parts.flatMap(({ place, firstLine, text }) =>
    text
      .trimEnd()
      .split('\n')
      .map((line, at) => ({ place, number: firstLine + at, text: line })),
  );
}

export const isInPassage = ({ place, number }: DocumentLine, passage: Passage) =>
  place === passage.place && number >= passage.startLine && number <= passage.endLine;

/** For a terminal: each page, slide or sheet under its name. */
export function textOfLines(lines: DocumentLine[]): string {
  return lines
    .map(({ place, text }, at) => (place && place !== lines[at - 1]?.place ? `\n── ${place} ──\n${text}` : text))
    .join('\n')
    .replace(/^\n/, '');
}
