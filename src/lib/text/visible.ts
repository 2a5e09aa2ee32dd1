// Control codes other than tab and newline, the marks that reorder text on screen, and separators that end a line unseen.
const UNSAFE = /[^\P{Cc}\t\n]|[\u2028-\u202e\u2066-\u2069]/gu;

/** Text with every control code made visible. For what a person approves, where nothing may hide. */
export function visible(text: string): string {
  return text.toWellFormed().replace(UNSAFE, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `\\u${code.toString(16).padStart(4, '0')}`;
  });
}

export function oneLine(text: string): string {
  return visible(
    text
      .trim()
      .replace(/(?<!\s)\s*\n\s*/g, ' ⏎ ')
      .replaceAll('\t', ' '),
  );
}
