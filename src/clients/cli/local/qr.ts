import { renderUnicodeCompact } from 'uqr';

/** White on black whatever the terminal's colours, since a camera needs the contrast one way round. */
export function drawQr(text: string, hasColour: boolean): string {
  const code = renderUnicodeCompact(text, { border: 2 });
  return hasColour ? code.replace(/^.+$/gm, '\x1b[97;40m$&\x1b[0m') : code;
}
