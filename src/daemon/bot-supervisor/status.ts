import type { BotSettings } from '../../core/config/schema.ts';
import { type PlatformName, TOKENS } from './platforms.ts';

/** What is missing from a platform's set-up, each with its fix. None for one that was never begun. */
export function gapsInSetup(platform: PlatformName, tokens: string[], settings: BotSettings | undefined): string[] {
  if (!tokens.some(Boolean)) return settings ? [`It has no tokens. Run: muxcrew bot setup ${platform}`] : [];
  const setup = `Run: muxcrew bot setup ${platform}`;
  const missing = TOKENS[platform].filter((_, index) => !tokens[index]);
  const gaps = [
    missing.length > 0 && `It has no token for ${missing.join(' or ')}. ${setup}`,
    !settings?.channel &&
      `It has no channel to post in. Set bots.${platform}.channel, or run: muxcrew bot pair ${platform}`,
    !settings?.approvers?.length &&
      `Nobody may act. Set bots.${platform}.approvers, or run: muxcrew bot pair ${platform}`,
  ];
  return gaps.filter((gap) => gap !== false);
}
