import { existsSync, readFileSync } from 'node:fs';
import type { Home } from './paths.ts';

const USUAL_PORT = 7463;

/** A browser's token belongs to one port, so any home but the usual one keeps the free port that it first got. */
export function ownPort({ isUsual, webPort }: Home): number {
  if (isUsual) return USUAL_PORT;
  return (existsSync(webPort) && Number(readFileSync(webPort, 'utf8'))) || 0;
}
