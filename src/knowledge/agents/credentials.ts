import { Refusal } from '../../lib/refusal.ts';
import { findSecrets } from '../../lib/secrets/find.ts';

/** For text that goes into prompts again and again. The refusal never repeats what it found. */
export async function refuseCredentials(text: string): Promise<void> {
  const [first] = await findSecrets(text);
  if (!first) return;
  const line = text.slice(0, first[0]).split('\n').length;
  throw new Refusal(
    'invalid',
    `Line ${line} looks like a credential, and this text is sent to models. Name the variable that holds it instead.`,
  );
}
