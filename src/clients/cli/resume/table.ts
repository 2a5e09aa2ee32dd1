import type { Output } from '../../shared/client.ts';
import type { Session } from '../session.ts';
import { renderTable } from '../views/table.ts';

type Conversation = Output<'conversations.list'>['conversations'][number];

const COLUMNS = ['ENGINE', 'LAST USED', { title: 'TITLE', shrinksTo: 20 }];

const cellsOf = ({ engine, updatedAt, title }: Conversation) => [
  engine,
  new Date(updatedAt).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' }),
  title,
];

/** Each by its id, or by a number to type. */
export function renderConversations({ paint }: Session, all: Conversation[], by: 'id' | 'number'): Promise<string> {
  const rows = all.map((one, index) => [by === 'id' ? one.id : String(index + 1), ...cellsOf(one)]);
  return renderTable([by === 'id' ? 'ID' : '#', ...COLUMNS], rows, paint.dim);
}
