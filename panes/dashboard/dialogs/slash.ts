import { runSlash, SLASH_HELP } from '../../../src/clients/shared/slash.ts';
import { showDecision } from '../decisions/dialog.ts';
import type { Ui } from '../ui.ts';
import { showText } from './prompt.ts';
import { showTour } from './tour.ts';

/** False if the text is no command, and should be sent as it is. */
export async function obeySlash(ui: Ui, text: string, folder: string | undefined, jobId?: string): Promise<boolean> {
  const sequel = await runSlash(text, { call: ui.call, env: ui.host.env, folder, jobId });
  if (!sequel) return false;
  if ('say' in sequel) ui.say(sequel.say);
  else if ('open' in sequel) ui.go.job(sequel.open);
  else if (sequel.show === 'merge') showDecision(ui, sequel.decision, sequel.title);
  else if (sequel.show === 'help') showText(ui, 'Commands', SLASH_HELP);
  else showTour(ui);
  return true;
}
