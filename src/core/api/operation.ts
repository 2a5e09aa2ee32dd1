import { z } from 'zod';
import type { Json } from '../../system/db/json.ts';
import type { AgentContext } from '../agent-context.ts';
import { tableUpTo } from './bounded.ts';

export interface Callers {
  person: { kind: 'person'; name: string; surface: string; deviceId?: string };
  run: { kind: 'run'; runId: string; jobId: string };
  /** For a tool: a run, or an agent that the person has lent their own token to. */
  either: Callers['person' | 'run'];
  app: { kind: 'app'; appId: string };
  /** For an app's rows. */
  keeper: Callers['person' | 'app'];
}

export type Caller = Callers[keyof Callers];

/** Everything that can be asked of the daemon is declared like this, once. Routes, OpenAPI and the client follow. */
export interface Operation<
  Input extends z.ZodType = z.ZodType,
  Output extends z.ZodType = z.ZodType,
  Who extends keyof Callers = keyof Callers,
  Needs = never,
> {
  summary: string;
  caller: Who;
  /** Refuses a JSON number that parsing might have rounded. */
  needsExactNumbers?: boolean;
  input: Input;
  output: Output;
  handle(
    context: Needs,
    input: z.output<Input>,
    caller: Callers[Who],
  ): Promise<z.input<Output> | Json<z.input<Output>>>;
}

/** Only the person may call it, unless it names another caller. */
export function defineOperation<
  Input extends z.ZodType,
  Output extends z.ZodType,
  Who extends keyof Callers = 'person',
  Needs = AgentContext,
>(
  operation: Omit<Operation<Input, Output, NoInfer<Who>, Needs>, 'caller'> & { caller?: Who },
): Operation<Input, Output, Who, Needs> {
  return { caller: 'person' as Who, ...operation };
}

/** Operations by name, none of which asks for more than `Needs`. */
export type OperationTable<Needs> = Record<
  string,
  Operation & { handle: (context: Needs, input: never, caller: never) => unknown }
>;

export const withoutNul = (text: z.ZodString) => text.regex(/^[^\0]*$/);

/** Inputs that many operations share. */
export const inputs = {
  id: z.string().min(1).max(64).describe('An id, or the start of one'),
  folder: withoutNul(z.string().startsWith('/').max(4096)).describe(
    'An absolute path; it names the project that holds it',
  ),
  env: tableUpTo(10_000, withoutNul(z.string().max(1_000_000)))
    .optional()
    .describe("The caller's environment. It is kept in memory only"),
};
