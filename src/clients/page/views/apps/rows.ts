import { ofType } from '../../data/live.ts';
import { capitalized } from '../../data/words.ts';

export const isRowChange = ofType(/^app\./);
export const spaced = (name: string) => name.replaceAll('_', ' ');
export const titled = (name: string) => capitalized(spaced(name));

/** A moment in the browser's zone, written as the daemon searches it. */
export const localTime = (moment: string) => new Date(moment).toLocaleString('sv').replace(/:00$/, '');
