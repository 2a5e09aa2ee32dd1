import type { Client } from '../../src/clients/shared/client.ts';
import { socketClient } from '../../src/clients/shared/socket-client.ts';
import type { BotSettings } from '../../src/core/config/schema.ts';
import type { PlatformName } from '../../src/daemon/bot-supervisor/platforms.ts';
import type { Home } from '../../src/system/home/paths.ts';
import type { Platform, User } from './platform.ts';

/** A chat platform and its API client. The daemon stores all of a bot's records. */
export class Bot {
  readonly name: PlatformName;
  readonly platform: Platform;
  readonly client: Client;
  private readonly home: Home;

  constructor(home: Home, name: PlatformName, platform: Platform) {
    this.home = home;
    this.name = name;
    this.platform = platform;
    this.client = socketClient(home, name);
  }

  call: Client['call'] = (name, input) => this.client.call(name, input);

  /** The same calls, on the record as this person's. */
  as({ id, name }: User): Client['call'] {
    const client = socketClient(this.home, this.name, name === id ? id : `${name.slice(0, 60)} (${id})`);
    return (operation, input) => client.call(operation, input);
  }

  /** Not cached, so that removing an approver or a viewer takes effect at once. */
  async settings(): Promise<BotSettings> {
    return ((await this.call('config.get', { key: `bots.${this.name}` })).value ?? {}) as BotSettings;
  }

  async recall<Value>(key: string): Promise<Value | undefined> {
    return ((await this.call('bots.recall', { platform: this.name, key })) ?? undefined) as Value | undefined;
  }

  async keep(key: string, value: object): Promise<void> {
    await this.call('bots.keep', { platform: this.name, key, value });
  }

  /** True only the first time, however often the platform delivers the event. */
  claim(eventId: string): Promise<boolean> {
    return this.call('bots.claim', { platform: this.name, key: `event ${eventId}` });
  }
}
