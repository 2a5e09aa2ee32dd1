import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { errorCode, Refusal } from '../../../src/lib/refusal.ts';
import { shorten } from '../../../src/lib/text/clip.ts';
import { oneLine } from '../../../src/lib/text/visible.ts';
import type { Environment } from '../../../src/system/process/environment.ts';

/** The text is an argument of its own, and never part of a script. */
export async function showDesktopNotice(text: string, env: Environment): Promise<void> {
  const body = oneLine(shorten(text, 200));
  const script = ['on run argv', 'display notification (item 1 of argv) with title "muxcrew"', 'end run'];
  const [program, args] =
    process.platform === 'darwin'
      ? ['osascript', [...script.flatMap((line) => ['-e', line]), '--', body]]
      : ['notify-send', ['--', 'muxcrew', body.replaceAll('&', '&amp;').replaceAll('<', '&lt;')]];
  await promisify(execFile)(program, args, { env, timeout: 5000 }).catch((error) => {
    const cause = errorCode(error) === 'ENOENT' ? 'is not installed' : 'failed';
    throw new Refusal('unavailable', `No desktop notice: ${program} ${cause}. Set "alert" to bell in the settings.`);
  });
}
