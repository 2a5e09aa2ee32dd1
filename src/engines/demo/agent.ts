// The demo agent's process. Its arguments are a model's name and, if there is one, the session to continue.

import { newId } from '../../lib/ids.ts';
import { createLineSplitter } from '../../lib/text/lines.ts';
import type { AgentEvent, ModelUsage, Reply, TurnResult, Verdict } from '../contract.ts';
import { NO_TOKENS } from '../events.ts';
import { perform, type StepContext } from './perform.ts';
import type { FromAgent, ToAgent } from './protocol.ts';
import { stepsFor } from './script.ts';

const NO_SPEND = { model: process.argv[2] ?? '', ...NO_TOKENS, usd: 0 };

const send = (message: FromAgent) => process.stdout.write(`${JSON.stringify(message)}\n`);
const emit = (event: AgentEvent) => send({ type: 'event', event });
const awaited = new Map<string, (answer: Verdict | Reply) => void>();
let turn = new AbortController();
let turns = Promise.resolve();
let heard = 0;
const used: ModelUsage[] = [];

function receive(line: string): void {
  const message: ToAgent = JSON.parse(line);
  if (message.type === 'answer') awaited.get(message.id)?.(message.answer);
  if (message.type === 'interrupt') turn.abort();
  if (message.type !== 'say') return;
  turns = turns.then(async () => {
    heard += 1;
    const result = await takeTurn(message.text);
    emit({ type: 'usage', isFinal: true, models: used.length > 0 ? used.splice(0) : [NO_SPEND] });
    emit({ type: 'turn.ended', result });
    send({ type: 'idle', result, heard });
  });
}

async function takeTurn(message: string): Promise<TurnResult> {
  turn = new AbortController();
  const context: StepContext = {
    signal: turn.signal,
    emit,
    permit: (call) => request((id) => ({ type: 'permission', id, call })),
    inquire: (question) => request((id) => ({ type: 'question', id, question })),
  };
  let text = '';
  try {
    for (const step of stepsFor(message)) {
      if ('fail' in step) return { outcome: 'failed', ...step.fail };
      if ('say' in step) text = step.say;
      if ('use' in step) {
        used.push({ ...NO_SPEND, usd: null, ...step.use });
        emit({ type: 'usage', isFinal: false, models: used });
      }
      await perform(step, context);
    }
  } catch (error) {
    if (!context.signal.aborted) throw error;
    return { outcome: 'interrupted' };
  }
  return { outcome: 'succeeded', text };
}

function request<Answer extends Verdict | Reply>(build: (id: string) => FromAgent): Promise<Answer> {
  const id = newId();
  return new Promise((resolve, reject) => {
    awaited.set(id, (answer) => resolve(answer as Answer));
    turn.signal.onabort = () => {
      send({ type: 'withdraw', id });
      reject(turn.signal.reason);
    };
    send(build(id));
  });
}

emit({ type: 'session', sessionId: process.argv[3] ?? newId(), model: NO_SPEND.model });
process.stdin.on('data', createLineSplitter(receive).push);
process.stdin.on('end', () => turn.abort());
