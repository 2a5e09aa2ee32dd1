import { emitKeypressEvents, type Key } from 'node:readline';

export interface KeyListener {
  /** `isText` for a printable key that was pasted or came in a burst. */
  onKey(key: Key, isText: boolean): void;
  onHangup(): void;
}

/** Reads the pane's keys raw, so that Ctrl-C, Ctrl-S and Ctrl-Z are keys like any other. */
export function listenToKeys({ onKey, onHangup }: KeyListener): void {
  const { stdin } = process;
  if (!stdin.isTTY) return;
  let isBurst = false;
  let isPasting = false;
  stdin.setRawMode(true);
  stdin.on('data', (chunk) => {
    isBurst = Array.from(chunk.toString().trim()).length > 1;
  });
  emitKeypressEvents(stdin);
  stdin.on('keypress', (_text, key: Key) => {
    if (key.name === 'paste-start' || key.name === 'paste-end') isPasting = key.name === 'paste-start';
    else if (isPasting) onKey({ sequence: key.sequence?.replace('\r', '\n') }, true);
    else onKey(key, isBurst && !/\p{Cc}/u.test(key.sequence ?? '\0'));
  });
  stdin.on('error', onHangup).on('end', onHangup);
}

/** Leaves the keys to another program. */
export function releaseKeys(): void {
  if (process.stdin.isTTY) process.stdin.setRawMode(false).pause();
}
