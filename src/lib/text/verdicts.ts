const APPROVAL = /^[\s#*_]*APPROVED?[\s*_.]*?(\n|$)/;
const PICK = /^[ \t*_#>`]*PICK[\s*_:]+(?:attempt\s*)?#?(\d+)\b/gim;

/** Whether a reviewer's first line is an approval and nothing else. */
export function isApproval(answer: string): boolean {
  return APPROVAL.test(answer);
}

/** The number of the attempt that a judge names last, or NaN. */
export function pickIn(answer: string): number {
  return Number([...answer.matchAll(PICK)].at(-1)?.[1]);
}
