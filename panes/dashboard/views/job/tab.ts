import type { Line } from '../../text/line.ts';
import type { View } from '../../ui.ts';

export interface JobTab extends View {
  /** For the border below it. */
  position?(): Line;
}
