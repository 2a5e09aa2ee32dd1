import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { errorCode, Refusal } from '../../../src/lib/refusal.ts';
import { shorten } from '../../../src/lib/text/clip.ts';
import { oneLine } from '../../../src/lib/text/visible.ts';
import { platform } from '../../../src/system/platform/platform.ts';
import type { Environment } from '../../../src/system/process/environment.ts';

export async function showDesktopNotice(text: string, env: Environment): Promise<void> {
  const [program = '', ...args] = platform.notify(oneLine(shorten(text, 200)));
  await promisify(execFile)(program, args, { env, timeout: 5000 }).catch((error) => {
    const cause = errorCode(error) === 'ENOENT' ? 'is not installed' : 'failed';
    throw new Refusal('unavailable', `No desktop notice: ${program} ${cause}. Set "alert" to bell in the settings.`);
  });
}
