// Days as the machine's clock shows them. One may have 23 or 25 hours, so nothing here adds milliseconds.

/** For an age or a limit, where an hour more or less is no matter. */
export const DAY_MS = 86_400_000;

export const PERIODS = ['day', 'week', 'month', 'total'] as const;
export type Period = (typeof PERIODS)[number];

/** `to` is not part of it. Null is no bound. */
export interface Span {
  from: Date | null;
  to: Date | null;
}

export function midnight(moment: Date, daysLater = 0): Date {
  return new Date(moment.getFullYear(), moment.getMonth(), moment.getDate() + daysLater);
}

/** The calendar period that holds `now`. A week starts on Monday. */
export function spanOf(period: Period, now: Date): Span {
  if (period === 'total') return { from: null, to: null };
  if (period === 'day') return { from: midnight(now), to: midnight(now, 1) };
  const first = (monthsLater: number) => new Date(now.getFullYear(), now.getMonth() + monthsLater);
  if (period === 'month') return { from: first(0), to: first(1) };
  const monday = -((now.getDay() + 6) % 7);
  return { from: midnight(now, monday), to: midnight(now, monday + 7) };
}

/** As YYYY-MM-DD. */
export function dayOf(moment: Date): string {
  const parts = [moment.getFullYear(), moment.getMonth() + 1, moment.getDate()];
  return parts.map((part) => String(part).padStart(2, '0')).join('-');
}

export function startOfDay(day: string): Date {
  return new Date(`${day}T00:00`);
}

/** The time of day, with the date unless that is today's. */
export function clockTime(moment: Date, now = new Date()): string {
  const time = moment.toTimeString().slice(0, 5);
  return dayOf(moment) === dayOf(now) ? time : `${dayOf(moment)} ${time}`;
}
