import { EventEmitter } from 'node:events';
import { emitKeypressEvents, type Interface, type Key } from 'node:readline';
import { nameOfKey } from '../../../src/clients/shared/line-editor.ts';

export interface Press {
  /** As the key table names it, or `paste`. */
  name: string;
  /** What it adds to a text, if anything. */
  text?: string;
  key: Key;
  /** It arrived in one read with other keys, so it was pasted and not typed. */
  isBurst: boolean;
}

export interface Mouse {
  action: 'press' | 'drag' | 'release' | 'wheel-up' | 'wheel-down';
  x: number;
  y: number;
}

const ESC = '\x1b';
const PASTE_START = `${ESC}[200~`;
const PASTE_END = `${ESC}[201~`;
const MOUSE_OR_PASTE = new RegExp(`${ESC}\\[(?:<(\\d+);(\\d+);(\\d+)([Mm])|200~)`);
const UNFINISHED = new RegExp(`${ESC}\\[[<\\d;]*$`);
const ESCAPE_MS = 25;

/** Gives a function that takes what the terminal sends. readline knows the keys; mouse and paste are taken out first. */
export function createInputReader(onPress: (press: Press) => void, onMouse: (mouse: Mouse) => void) {
  const keys = new EventEmitter();
  let presses: Key[] | undefined;
  emitKeypressEvents(keys as NodeJS.ReadableStream, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
  // A lone Escape comes later, by itself.
  keys.on('keypress', (_text, key: Key) => (presses ? presses.push(key) : onPress(toPress(key, false))));

  function readKeys(text: string): void {
    const read: Key[] = [];
    presses = read;
    keys.emit('data', text);
    presses = undefined;
    // A terminal that does not mark a paste sends its line breaks as Enter, with more to follow.
    const isPaste = /^[^\p{Cc}]+\r[^\p{Cc}]/u.test(text) && !text.includes(ESC);
    if (isPaste) onPress(toPaste(text));
    else for (const key of read) onPress(toPress(key, read.length > 1));
  }

  let pending = '';
  return (chunk: string): void => {
    pending += chunk;
    for (let found = MOUSE_OR_PASTE.exec(pending); found; found = MOUSE_OR_PASTE.exec(pending)) {
      readKeys(pending.slice(0, found.index));
      pending = pending.slice(found.index);
      if (found[0] === PASTE_START) {
        const end = pending.indexOf(PASTE_END);
        if (end === -1) return;
        onPress(toPaste(pending.slice(PASTE_START.length, end)));
        pending = pending.slice(end + PASTE_END.length);
      } else {
        const mouse = toMouse(found);
        if (mouse) onMouse(mouse);
        pending = pending.slice(found[0].length);
      }
    }
    const whole = UNFINISHED.exec(pending)?.index ?? pending.length;
    readKeys(pending.slice(0, whole));
    pending = pending.slice(whole);
  };
}

function toPress(key: Key, isBurst: boolean): Press {
  const text = key.sequence && !/\p{Cc}/u.test(key.sequence) ? key.sequence : undefined;
  return { name: nameOfKey(key), text, key, isBurst };
}

function toPaste(text: string): Press {
  return { name: 'paste', text: text.replace(/\r\n?/g, '\n'), key: {}, isBurst: true };
}

function toMouse([, code, column, row, end]: RegExpExecArray): Mouse | undefined {
  // Without the bits for Shift, Alt and Ctrl.
  const button = Number(code) & ~0b11100;
  const actions: Record<number, Mouse['action']> = {
    0: end === 'm' ? 'release' : 'press',
    32: 'drag',
    64: 'wheel-up',
    65: 'wheel-down',
  };
  const action = actions[button];
  return action && { action, x: Number(column) - 1, y: Number(row) - 1 };
}
