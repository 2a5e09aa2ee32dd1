import type { Key } from '../../../../src/clients/shared/setting-keys.ts';
import { ALERTS, themes } from '../../../../src/core/config/appearance.ts';

export const APPEARANCE_KEYS: Key[] = [
  {
    key: 'theme',
    get choices() {
      return themes();
    },
    help: 'The colours. terminal uses those of your terminal, dark or light. NO_COLOR overrides it.',
  },
  { key: 'alert', choices: ALERTS, help: 'How the dashboard calls you when a decision opens or a job fails.' },
];
