import { newId } from '../lib/ids.ts';

const LIFETIME_MS = 10 * 60_000;
const MOST_GUESSES = 5;

/** One-time codes, one for each purpose. They are only in memory, so a restart voids them. */
export class Pairing {
  private readonly open = new Map<string, { code: string; expiresAt: number; guesses: number }>();

  offer(purpose: string): string {
    const code = newId(10);
    this.open.set(purpose, { code, expiresAt: Date.now() + LIFETIME_MS, guesses: 0 });
    return code;
  }

  isOpen(purpose: string): boolean {
    return (this.open.get(purpose)?.expiresAt ?? 0) > Date.now();
  }

  redeem(purpose: string, guess: string): boolean {
    const offer = this.open.get(purpose);
    if (!offer) return false;
    const isRight = this.isOpen(purpose) && guess.toLowerCase() === offer.code;
    if (isRight || ++offer.guesses >= MOST_GUESSES) this.open.delete(purpose);
    return isRight;
  }
}
