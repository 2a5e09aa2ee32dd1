/** For a brief or a message: about a million tokens, more than any model takes at once. */
export const LONGEST_MESSAGE_BYTES = 4 * 1024 * 1024;
