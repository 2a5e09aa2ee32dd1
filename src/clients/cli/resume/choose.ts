import { Refusal } from '../../../lib/refusal.ts';
import { askLine } from '../ask.ts';
import type { Session } from '../session.ts';
import { renderConversations } from './table.ts';

const NONE = 'No conversation has been begun in a plain CLI in this project.';

/** Has the person pick one, and gives its id. If nobody can be asked, it prints them and gives none. */
export async function chooseConversation(
  session: Session,
  engine: string | undefined,
  hasBrief: boolean,
): Promise<string | undefined> {
  const request = { folder: process.cwd(), engine, env: session.env };
  const { conversations, warnings } = await session.call('conversations.list', request);
  session.warn(...warnings);
  if (session.isJson || !session.isInteractive) {
    await session.print(conversations, () =>
      conversations[0] ? renderConversations(session, conversations, 'id') : NONE,
    );
    if (hasBrief) throw new Refusal('invalid', 'No job was made. Name the conversation: muxcrew run BRIEF --resume ID');
    return undefined;
  }
  if (conversations.length === 0) throw new Refusal('missing', NONE);
  session.tell(await renderConversations(session, conversations, 'number'));
  for (;;) {
    const typed = (
      await askLine(session, `Continue which? Type 1 to ${conversations.length}, or nothing to stop: `)
    )?.trim();
    if (!typed) throw new Refusal('invalid', 'Nothing was chosen, so no job was made.');
    const chosen = conversations[Number(typed) - 1];
    if (chosen) return chosen.id;
  }
}
