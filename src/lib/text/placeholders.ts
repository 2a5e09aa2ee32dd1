/** Only braces around one of our own two words count, so that a prompt can quote any other template. */
export const PLACEHOLDER = /\{\{\s*((?:steps?|brief)\b[^{}]{0,200}?)\s*\}\}/g;

/** `brief`, `steps.ID.output` or `steps.ID.outputs`. Undefined for anything else. */
export function readPlaceholder(name: string): { step?: string; isList?: boolean } | undefined {
  const [, step, plural] = /^steps\.([\w-]+)\.output(s?)$/.exec(name) ?? [];
  return step ? { step, isList: plural === 's' } : name === 'brief' ? {} : undefined;
}
