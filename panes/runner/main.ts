// tmux starts this with the path of a run's spec file.
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { runFiles, WAKE_SIGNAL } from '../../src/core/runs/protocol.ts';
import { messageOf } from '../../src/lib/refusal.ts';
import { claim } from '../../src/system/process/claim.ts';
import { listenToKeys } from './keyboard.ts';
import { Runner } from './runner.ts';

const GRACE_AFTER_FAULT_MS = 20_000;

const files = runFiles(dirname(process.argv[2] ?? ''));
const runner = new Runner(JSON.parse(readFileSync(files.ticket, 'utf8')), files);
const interrupt = (message: string) => () => runner.halt({ outcome: 'interrupted', message });
const onHangup = interrupt('its tmux window was closed');

// The handlers come before the claim, which is what tells the daemon whom to signal.
process.on(WAKE_SIGNAL, () => runner.wake());
process.on('SIGHUP', onHangup);
process.on('SIGTERM', interrupt('its runner was told to end'));
// Ctrl-C becomes a signal only in a takeover, where it is meant for the CLI.
process.on('SIGINT', () => {});
process.on('uncaughtException', (error) => {
  // The fault may be in the very code that would end the run. The daemon takes over from a runner that is gone.
  setTimeout(() => process.exit(1), GRACE_AFTER_FAULT_MS);
  runner.halt({ outcome: 'interrupted', message: `its runner failed: ${messageOf(error)}` });
});

// A daemon that crashed while launching may launch again. Only one runner gets the run.
if (!claim(files.claim)) process.exit(0);

listenToKeys({ onKey: (key, isText) => runner.pane.press(key, isText), onHangup });
void runner.run().finally(() => process.exit(0));
