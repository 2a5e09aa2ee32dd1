import { runSlash, SLASH_HELP } from '../../../src/clients/shared/slash.ts';
import { showDecision } from '../decisions/dialog.ts';
import type { Ui } from '../ui.ts';
import { showText } from './prompt.ts';
import { showTour } from './tour.ts';

/** False if the text is no command, and should be sent as it is. */
export async function handleSlash(ui: Ui, text: string, folder: string | undefined, jobId?: string): Promise<boolean> {
  const result = await runSlash(text, { call: ui.call, env: ui.host.env, folder, jobId });
  if (!result) return false;
  if ('say' in result) ui.say(result.say);
  else if ('open' in result) ui.go.job(result.open);
  else if (result.show === 'merge') showDecision(ui, result.decision, result.title);
  else if (result.show === 'help') showText(ui, 'Commands', SLASH_HELP);
  else showTour(ui);
  return true;
}
