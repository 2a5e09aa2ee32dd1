import { readFileSync } from 'node:fs';

export const TICKS_PER_SECOND = 100;

export const megabytes = (pid, field) =>
  Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1]) / 1024;

export function accountOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').map(Number);
  // Even the shortest child has page faults, which are added to its parent's account when it is reaped.
  return { ticks: fields[11] + fields[12], childFaults: fields[8] };
}
