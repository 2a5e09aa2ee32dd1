import { styleText } from 'node:util';

const STYLES = ['bold', 'dim', 'inverse', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan'] as const;

export type Palette = Record<(typeof STYLES)[number], (text: string) => string>;

export function createPalette(isTerminal: boolean, env: NodeJS.ProcessEnv): Palette {
  const coloured = isTerminal && !env.NO_COLOR && env.TERM !== 'dumb';
  const painters = STYLES.map((style) => [
    style,
    (text: string) => (coloured ? styleText(style, text, { validateStream: false }) : text),
  ]);
  return Object.fromEntries(painters);
}
