import { stripVTControlCharacters } from 'node:util';
import { visible } from './visible.ts';

/** Text for a terminal, without the colours and redraws that programs put in their output. */
export function printable(text: string): string {
  return visible(stripVTControlCharacters(text).replace(/\r\n?/g, '\n'));
}
