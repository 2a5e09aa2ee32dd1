import { existsSync, readFileSync } from 'node:fs';
import type { Failure, ModelUsage, Question } from '../contract.ts';

export type Step =
  | { say: string }
  | { read: string }
  | { write: string; content: string }
  | { run: string }
  | { ask: Question }
  | { pauseMs: number }
  /** Adds to what the turn has used. */
  | { use: Partial<ModelUsage> }
  /** Waits until this file exists. */
  | { waitFor: string }
  /** Prints a file as it is, in place of the protocol. */
  | { print: string }
  | { fail: Failure }
  | { exit: number };

/** The steps for any message that contains `when`. */
export interface Scene {
  when: string;
  steps: Step[];
}

const BUGGY_FILE = 'cart.js';
const BUG = 'sum + item.price';

/** What the agent does about a message: a scene from `MUXCREW_DEMO_SCRIPT` if that is set, else its own routine. */
export function stepsFor(message: string): Step[] {
  const script = process.env.MUXCREW_DEMO_SCRIPT;
  if (script) {
    const scenes: Scene[] = JSON.parse(readFileSync(script, 'utf8'));
    const unscripted: Step = { fail: { cause: 'error', message: `No scene in ${script} fits this message.` } };
    return scenes.find(({ when }) => message.includes(when))?.steps ?? [unscripted];
  }
  const source = existsSync(BUGGY_FILE) ? readFileSync(BUGGY_FILE, 'utf8') : '';
  const steps = source.includes(`${BUG},`) ? fixTheCart(source) : takeANote(message);
  const pauseMs = Number(process.env.MUXCREW_DEMO_PAUSE_MS ?? 0);
  return steps.flatMap((step) => [{ pauseMs }, step]);
}

function fixTheCart(source: string): Step[] {
  return [
    { say: "I'll read the failing test, then the code it covers." },
    { read: 'cart.test.js' },
    { read: BUGGY_FILE },
    { say: '`total` adds each price once and ignores the quantity.' },
    { write: BUGGY_FILE, content: source.replace(BUG, `${BUG} * item.quantity`) },
    { run: 'node --test --test-reporter=spec' },
    { say: 'The total now multiplies each price by its quantity.' },
  ];
}

function takeANote(message: string): Step[] {
  const notes = existsSync('DEMO.md') ? readFileSync('DEMO.md', 'utf8') : '# Notes of the demo agent\n';
  return [
    { say: 'I follow a script and cannot do real work, so I will write down what you asked.' },
    { write: 'DEMO.md', content: `${notes}\n${message}\n` },
    { run: 'git add DEMO.md' },
    { say: 'Your message is in DEMO.md.' },
  ];
}
