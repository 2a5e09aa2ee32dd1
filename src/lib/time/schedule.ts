import { Cron } from 'croner';
import { messageOf, Refusal } from '../refusal.ts';

export interface Schedule {
  cron: string;
  zone: string;
}

/** The one parser, for the check on saving, for the time that is shown and for the firing. */
export function nextTime({ cron, zone }: Schedule, after = new Date()): Date {
  let next: Date | null;
  try {
    new Intl.DateTimeFormat('en', { timeZone: zone });
  } catch {
    const words = `There is no time zone ${JSON.stringify(zone)}. Name one like Europe/Berlin or UTC.`;
    throw new Refusal('invalid', words, { zone: words });
  }
  const refusal = (cause: string) => {
    const words = `${JSON.stringify(cron)} is no schedule: ${cause}\nGive minute, hour, day, month and weekday, like "0 9 * * 1-5".`;
    return new Refusal('invalid', words, { cron: words });
  };
  // croner would take a date for a single run, and speaks of fields that we do not have.
  if (cron.includes(':')) throw refusal('it is a time of day or a date.');
  if (!/^\s*(@\w+|(\S+\s+){4}\S+)\s*$/.test(cron)) throw refusal('it must have five fields.');
  try {
    next = new Cron(cron, { timezone: zone, mode: '5-part' }).nextRun(after);
  } catch (error) {
    throw refusal(messageOf(error).replace(/^CronPattern: /, ''));
  }
  if (!next) throw refusal('that day never comes.');
  return next;
}
