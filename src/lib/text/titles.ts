import { shorten } from './clip.ts';
import { oneLine } from './visible.ts';

/** A job as a sentence about another one names it. */
export const quoteTitle = ({ title }: { title: string }) => `"${shorten(oneLine(title), 60)}"`;
