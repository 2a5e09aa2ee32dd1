import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, lstatSync, mkdirSync, readFileSync } from 'node:fs';
import { Refusal } from '../../lib/refusal.ts';
import { replaceFile } from './durable.ts';
import type { Home } from './paths.ts';

/** Makes the home's folders, closed to other users. */
export function createHome(home: Home): void {
  for (const folder of [home.root, home.sockets, home.lock, home.runs, home.worktrees]) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const found = lstatSync(folder);
    if (!found.isDirectory() || found.uid !== process.getuid?.()) {
      throw new Refusal(
        'conflict',
        `${folder} is not a folder of yours. Remove it, or set MUXCREW_HOME to another place.`,
      );
    }
    chmodSync(folder, 0o700);
  }
}

export function ensurePersonToken(home: Home): string {
  const found = existsSync(home.token) ? readFileSync(home.token, 'utf8').trim() : '';
  // A power cut or a full disk can leave the file empty, cut short or filled with NULs, and anyone could guess that.
  if (/^[!-~]{32,}$/.test(found)) return found;
  const token = newToken();
  replaceFile(home.token, token);
  return token;
}

export function newToken(): string {
  return randomBytes(32).toString('base64url');
}
