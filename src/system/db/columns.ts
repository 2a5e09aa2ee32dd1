import { customType, numeric, timestamp } from 'drizzle-orm/pg-core';

/** Any value, kept exactly. JSON in a text column holds the NULs and lone surrogates that jsonb and text refuse. */
export function exact<Value>() {
  return customType<{ data: Value; driverData: string }>({
    dataType: () => 'text',
    toDriver: (value) => JSON.stringify(value),
    fromDriver: (stored) => JSON.parse(stored),
  })();
}

/** A NUL becomes its picture, and a lone surrogate the replacement character. */
export const asShownText = (text: string) => text.toWellFormed().replaceAll('\0', '␀');

/** Text from outside that is only ever shown. */
export const shownText = customType<{ data: string }>({ dataType: () => 'text', toDriver: asShownText });

export function moment() {
  return timestamp({ withTimezone: true });
}

/** US dollars. It is read as text, so that no float comes between two sums. */
export function money() {
  return numeric({ precision: 20, scale: 10 });
}

/** For full-text search. */
export const words = customType<{ data: string }>({ dataType: () => 'tsvector' });
