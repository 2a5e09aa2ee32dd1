export const refusalStatus = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  missing: 404,
  conflict: 409,
  repeated: 409,
  outdated: 426,
  internal: 500,
  unavailable: 503,
} as const;

export type RefusalCode = keyof typeof refusalStatus;

/** An expected "no". Its message is shown to the person as it is, so it names the cause and the next step. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly code: RefusalCode;
  /** For a form: what to say at each input that is at fault. The parts of a path are joined by dots. */
  readonly fields: Record<string, string> | undefined;

  constructor(code: RefusalCode, message: string, fields?: Record<string, string>) {
    super(message);
    this.code = code;
    this.fields = fields;
  }
}

/** Puts a step's refusal at an input of a form. `words` stand there in place of a message with advice for the shell. */
export async function atInput<Result>(input: string, step: () => Result, words?: string): Promise<Awaited<Result>> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(error.code, error.message, { [input]: words ?? error.message });
  }
}

/** The innermost message: drizzle's outer errors quote every query parameter, which may be a whole transcript. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? messageOf(error.cause) : error.message || (errorCode(error) ?? error.name);
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** By the message, since that is all that git passes on. For an index it has its own words, and for a ref no cause. */
export function isDiskFull(error: unknown): boolean {
  return /ENOSPC|EDQUOT|no space left on device|disk quota exceeded|out of diskspace|couldn't write '.*\.lock'/i.test(
    messageOf(error),
  );
}
