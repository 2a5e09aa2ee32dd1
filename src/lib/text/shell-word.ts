/** Quotes a text so that a POSIX shell reads it as one word, and as nothing more. */
export const shellWord = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;
