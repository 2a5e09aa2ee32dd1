import type { Duplex, Readable } from 'node:stream';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import type { Channel } from '../../system/channel/client.ts';
import { MachineAway } from './machine.ts';
import { ANSWERS, type Answer, type CallName, type Requests } from './protocol.ts';

/** No call but those that wait for something takes longer, unless its bytes are still moving. */
const LONGEST_SILENCE_MS = 15 * 60_000;
const WAITING: CallName[] = ['nextToolCall', 'journal', 'connect'];

/** Calls to one worker, with their answers checked. */
export class Connection {
  readonly host: string;
  private readonly channel: Channel;

  constructor(host: string, channel: Channel) {
    this.host = host;
    this.channel = channel;
  }

  get isOpen(): boolean {
    return this.channel.isOpen;
  }

  async call<Name extends CallName>(name: Name, input: Requests[Name], bytes?: Readable): Promise<Answer<Name>> {
    const { answer, stream } = await this.open(name, input, bytes);
    stream.resume();
    return answer;
  }

  /** For an answer that bytes follow. */
  async open<Name extends CallName>(name: Name, input: Requests[Name], bytes?: Readable) {
    try {
      const limit = WAITING.includes(name) ? undefined : LONGEST_SILENCE_MS;
      const { output, stream } = await this.channel.call(name, input, bytes, limit);
      const { success, data, error } = ANSWERS[name].safeParse(output);
      if (success) return { answer: data as Answer<Name>, stream: stream as Duplex };
      stream.destroy();
      const [issue] = error.issues;
      throw new Error(`its answer to ${name} was refused (${issue?.path.join('.').slice(0, 100)}: ${issue?.message})`);
    } catch (error) {
      bytes?.destroy();
      throw this.explain(error);
    }
  }

  /** For a fault that came while a call was under way. */
  explain(error: unknown): Refusal {
    if (!this.isOpen)
      return new MachineAway(`The link to ${this.host} has dropped. muxcrew keeps trying; see: muxcrew host ls`);
    return new Refusal(error instanceof Refusal ? error.code : 'unavailable', `On ${this.host}: ${messageOf(error)}`);
  }
}
