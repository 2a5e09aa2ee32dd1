import { readFileSync } from 'node:fs';
import { parse } from 'smol-toml';
import { fileOfTheme } from '../../../src/core/config/appearance.ts';
import { STYLES, type Style } from '../text/line.ts';

interface Look {
  colour?: number;
  bold?: boolean;
  underline?: boolean;
  inverse?: boolean;
}

/** Each style as an SGR sequence. */
export function readTheme(name: string): Record<Style, string> {
  const own = parse(readFileSync(fileOfTheme(name), 'utf8')) as Record<string, Look>;
  // The changed words of a diff follow from a theme's green and red, unless it names them.
  const marked = { added: { ...own.good, inverse: true }, removed: { ...own.bad, inverse: true } };
  const looks: Record<string, Look> = { ...marked, ...own };
  const codes = STYLES.map((style) => {
    const { colour, bold, underline, inverse } = looks[style] ?? {};
    const parts = ['0', bold && '1', underline && '4', inverse && '7', colour !== undefined && `38;5;${colour}`];
    return [style, `\x1b[${parts.filter(Boolean).join(';')}m`];
  });
  return Object.fromEntries(codes);
}
