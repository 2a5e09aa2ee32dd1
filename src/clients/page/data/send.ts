import { errorCode, messageOf } from '../../../lib/refusal.ts';
import { AWAY, type Input, type Name, type Output, post } from './api.ts';

/** Calls an operation that changes something. `part` names a call whose place among the others can change between tries. */
export type Send = <Operation extends Name>(
  name: Operation,
  input: Input<Operation>,
  part?: string,
) => Promise<Output<Operation>>;

/** Before each further try of a call that got no answer. */
const PAUSES_MS = [300, 1000];

/** A browser has `randomUUID` only over HTTPS and on loopback. */
export const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** Each call of one attempt is done once, however often the attempt is repeated. */
export function senderFor(attempt: string | undefined): Send {
  const counts = new Map<string, number>();
  return async (name, input, part) => {
    counts.set(name, (counts.get(name) ?? 0) + 1);
    const key = attempt && `${attempt} ${name} ${part ?? counts.get(name)}`;
    for (const pause of key ? PAUSES_MS : [])
      try {
        return JSON.parse(await post(name, input, key));
      } catch (error) {
        if (!isUnanswered(error)) throw error;
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    return JSON.parse(await post(name, input, key));
  };
}

/** The daemon may have done it, so the next try must be the same attempt. */
export const isUnanswered = (error: unknown) => messageOf(error) === AWAY;

/** The person has been told that an earlier try arrived, so a further one is meant to be done as well. */
export const isRepeat = (error: unknown) => errorCode(error) === 'repeated';
