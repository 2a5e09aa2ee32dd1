import { KEYS } from '../keys.ts';
import { box } from '../text/layout.ts';
import { type Line, type Size, span } from '../text/line.ts';
import type { Action, Ui, View } from '../ui.ts';
import { sendOnce, type Tries } from './sending.ts';

/** The most room that a dialog's content can have. */
export function roomIn({ width, height }: Size, widest = 72): Size {
  return { width: Math.min(widest, width - 6), height: height - 2 };
}

/** A box that is as high as its lines. */
export function dialogBox(title: string, lines: Line[], room: Size, foot?: Line): Line[] {
  const size = { width: room.width + 4, height: Math.min(lines.length, room.height) + 2 };
  return box(lines, size, { title: [span(title, 'strong')], foot, style: 'accent' });
}

export function closeAction(ui: Ui, dialog: View, hint = 'close', onClose?: () => void): Action {
  function run(): void {
    ui.close(dialog);
    onClose?.();
  }
  return { keys: [...KEYS.back, ...KEYS.abort, ...KEYS.leave], label: 'Close', hint, run };
}

/** Runs `submit` once at a time. The dialog closes only if it succeeds, so a refusal loses nothing that was typed. */
export function submitter(
  ui: Ui,
  dialog: () => View,
  submit: () => unknown,
  tries: Tries = new Map(),
): () => Promise<void> {
  let isBusy = false;
  return async () => {
    if (isBusy) return;
    isBusy = true;
    try {
      await sendOnce(tries, submit);
      ui.close(dialog());
    } finally {
      isBusy = false;
    }
  };
}
