import { z } from 'zod';
import { TIER_CHOICES } from '../../engines/tiers.ts';
import { PATTERNS } from './patterns.ts';

export const MOST_MEMBERS = 20;

export const teamOrMemberName = z
  .string()
  .regex(/^[A-Za-z\d][\w-]{0,63}$/, 'a name is made of up to 64 letters, digits and dashes');
const word = z.string().trim().min(1).max(200);

export const memberSettings = z.strictObject({
  name: teamOrMemberName,
  role: word.optional(),
  agent: word.optional(),
  engine: word.optional(),
  model: word.optional(),
  tier: z.enum(TIER_CHOICES).optional(),
});

export const nameOfMember = (member: string | { name: string }) => (typeof member === 'string' ? member : member.name);

export const teamSettings = z
  .strictObject({
    pattern: z.enum(PATTERNS).optional(),
    members: z
      .array(
        z.union(
          [teamOrMemberName, memberSettings],
          'give a name, or a table with name and any of role, agent, engine, model and tier',
        ),
      )
      .min(2, 'a team needs two or more')
      .max(MOST_MEMBERS),
    leader: teamOrMemberName.optional(),
    max_hops: z.int().min(1).max(1000).optional(),
    max_messages: z.int().min(1).max(1000).optional(),
    max_turns: z.int().min(1).max(10_000).optional(),
  })
  .refine(({ members }) => new Set(members.map((one) => nameOfMember(one).toLowerCase())).size === members.length, {
    path: ['members'],
    error: 'two have the same name',
  })
  .refine(({ members, leader }) => !leader || members.map(nameOfMember).includes(leader), {
    path: ['leader'],
    error: 'it must be one of the members',
  });
export type TeamSettings = z.infer<typeof teamSettings>;
