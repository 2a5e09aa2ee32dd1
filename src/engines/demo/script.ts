import { existsSync, readFileSync } from 'node:fs';
import type { Failure, ModelUsage, Question } from '../contract.ts';

export type Step =
  | { say: string }
  | { read: string }
  | { write: string; content: string }
  | { run: string }
  | { ask: Question }
  /** Calls one of muxcrew's own tools. */
  | { tool: string; input: object }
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
  const own = source.includes(`${BUG},`) ? fixTheCart(source) : takeANote(message);
  const steps = (message.includes('- reviewer (') && inATeam(message, own)) || own;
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
    {
      say: 'The total now multiplies each price by its quantity.\n\n<commit-message>Count quantities in the total</commit-message>',
    },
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

/** For the demo's own team of a lead, a coder and a reviewer. `fix` is what the coder does. */
function inATeam(message: string, fix: Step[]): Step[] | undefined {
  const send = (to: string, text: string) => ({ tool: 'agent_send', input: { to, text } });
  const scenes: Scene[] = [
    { when: 'asks you this', steps: [{ say: 'Mend the code. The test is right.' }] },
    { when: 'Report from reviewer', steps: [{ say: 'The total now counts quantities, and the reviewer agrees.' }] },
    { when: 'Message from coder', steps: [{ read: 'cart.js' }, { say: 'Right, and as small as it can be.' }] },
    {
      when: 'Message from lead',
      steps: [
        { tool: 'ask_manager', input: { question: 'Is the test wrong, or the code?' } },
        ...fix,
        send('reviewer', 'Please look at cart.js.'),
      ],
    },
    {
      when: "Your team's job",
      steps: [send('coder', 'Make cart.test.js pass, then have it reviewed.'), { say: 'The coder has it.' }],
    },
  ];
  return scenes.find(({ when }) => message.includes(when))?.steps;
}
