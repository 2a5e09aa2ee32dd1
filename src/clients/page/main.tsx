import { createRoot } from 'react-dom/client';
import './styles/scale.css';
import './styles/base.css';
import './styles/controls.css';
import './styles/shell.css';
import './styles/layout.css';
import './styles/cards.css';
import './styles/parts.css';
// After the shared styles, which those of a view build on.
import { App } from './app.tsx';
import { pair, secureToken } from './data/api.ts';
import { takeUpDrafts } from './form/drafts.ts';
import { dropFilesOutside } from './form/kept-files.ts';

// A place that the browser restored could be the foot of a card that has come since.
history.scrollRestoration = 'manual';

const [, code] = /^#pair=(\w+)$/.exec(location.hash) ?? [];
if (code) history.replaceState(null, '', location.pathname);
// A tab that is already at this address gets only the new #, and does not load.
addEventListener('hashchange', () => location.hash.startsWith('#pair=') && location.reload());

const pairing = code ? pair(code).catch((error: Error) => error.message) : secureToken();
const drafts = takeUpDrafts();
void drafts.then(dropFilesOutside);
void Promise.all([pairing, drafts]).then(([fault]) =>
  createRoot(document.getElementById('root') as HTMLElement).render(<App pairingFault={fault ?? undefined} />),
);
