export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function dollars(usd: number | null): string {
  if (usd === null) return 'unknown';
  // Not by Intl, whose first use would slow every command's start.
  return usd > 0 && usd < 0.01 ? '<$0.01' : `$${usd.toFixed(2).replace(/\B(?=(\d{3})+\.)/g, ',')}`;
}

export function compact(count: number): string {
  if (count < 1000) return String(count);
  return count < 1_000_000 ? `${(count / 1000).toFixed(1)}k` : `${(count / 1_000_000).toFixed(1)}M`;
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 86_400 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

/** An amount as people type it, such as `$1,200.50` or `12 dollars`. Undefined for anything else, `1,5` included. */
export function parseDollars(typed: string): number | undefined {
  const digits = /^(?:(?:us)?\$|usd)? ?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+) ?(\$|usd|dollars?)?$/i.exec(
    typed.trim(),
  )?.[1];
  return digits === undefined ? undefined : Number(digits.replaceAll(',', ''));
}

type Spend = { usd: number | null; estimatedUsd: number; partial: boolean };

/** A tilde marks an amount that holds an estimate, and a plus a lower bound. */
export function cost({ usd, estimatedUsd, partial }: Spend): string {
  return usd === null ? dollars(usd) : `${estimatedUsd > 0 ? '~' : ''}${dollars(usd)}${partial ? '+' : ''}`;
}

export function describeSize({ files, added, removed }: Record<'files' | 'added' | 'removed', number>): string {
  return `${plural(files, 'file')}, +${added} -${removed}`;
}

export function megabytes(bytes: number): string {
  return `${(Math.ceil(bytes / 1e5) / 10).toFixed(1)} MB`;
}

export const isOlder = (version: string, than: string) => version.localeCompare(than, 'en', { numeric: true }) < 0;
