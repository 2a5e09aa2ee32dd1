import { createRoot } from 'react-dom/client';
import { App } from './app.tsx';
import { pair, secureToken } from './data/api.ts';
import './styles/scale.css';
import './styles/base.css';
import './styles/layout.css';
import './styles/cards.css';
import './styles/parts.css';

const [, code] = /^#pair=(\w+)$/.exec(location.hash) ?? [];
if (code) history.replaceState(null, '', location.pathname);
// A tab that is already at this address gets only the new #, and does not load.
addEventListener('hashchange', () => location.hash.startsWith('#pair=') && location.reload());

const pairing = code ? pair(code).catch((error: Error) => error.message) : secureToken();
void pairing.then((fault) =>
  createRoot(document.getElementById('root') as HTMLElement).render(<App pairingFault={fault ?? undefined} />),
);
