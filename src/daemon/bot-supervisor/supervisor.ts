import { isDeepStrictEqual } from 'node:util';
import type { Context, Stoppable } from '../../core/context.ts';
import type { Pairing } from '../../core/pairing.ts';
import type { Environment } from '../../system/process/environment.ts';
import { PLATFORMS, type PlatformName } from './platforms.ts';
import { BotProcess } from './process.ts';
import { tokensOf } from './tokens.ts';

/** Keeps a process for each platform that has its tokens, and none for any other. */
export class Bots {
  readonly running = new Map<PlatformName, BotProcess>();
  /** The tokens that the daemon's environment had. */
  readonly fromEnv: Environment;

  constructor(fromEnv: Environment) {
    this.fromEnv = fromEnv;
  }

  start(context: Context): Stoppable {
    const unlisten = context.store.listen(
      (events) => events.some(({ type }) => type === 'config.changed') && void this.sync(context),
    );
    void this.sync(context);
    return {
      stop: async () => {
        unlisten();
        for (const bot of this.running.values()) bot.stop();
      },
    };
  }

  /** `afresh` is started again even if nothing has changed for it. */
  async sync(context: Context, afresh?: PlatformName): Promise<void> {
    const { bots } = await context.config.current();
    for (const platform of PLATFORMS) {
      const options = { tokens: tokensOf(context.home, this.fromEnv, platform), apiUrl: bots?.[platform]?.api_url };
      const bot = this.running.get(platform);
      if (platform !== afresh && isDeepStrictEqual(bot?.options, options)) continue;
      bot?.stop();
      this.running.delete(platform);
      if (options.tokens.every(Boolean)) this.running.set(platform, new BotProcess(context, platform, options));
    }
  }
}

export interface BotContext extends Context {
  bots: Bots;
  pairing: Pairing;
}
