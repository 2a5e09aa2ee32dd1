import { setFlagsFromString } from 'node:v8';
import { isTransient } from '../../src/core/api/transport.ts';
import { alertOn } from './alerts.ts';
import { App } from './app.ts';
import { showTour } from './dialogs/tour.ts';
import { showWelcome } from './dialogs/welcome.ts';
import { KEYS } from './keys.ts';
import { announceMergeResults } from './merge-results.ts';
import { Shell } from './shell.ts';
import { createInputReader } from './terminal/input.ts';
import { Screen } from './terminal/screen.ts';
import type { Action, Host } from './ui.ts';

/** Takes over the terminal. The process ends when the person leaves. */
export async function openDashboard(host: Host, options: { all?: boolean; withTour?: boolean }): Promise<void> {
  const { client, env } = host;
  // Frames are all short-lived, and V8 would answer them with 30 MB more of young generation.
  setFlagsFromString('--semi-space-growth-factor=1');
  // A fault in the config file must not keep the person from their inbox. The settings show it.
  const readConfig = () => client.call('config.list', {}).catch((): Record<string, unknown> => ({}));
  let [config, { seq }] = await Promise.all([readConfig(), client.call('crew.glance', {})]);
  const theme = () => (env.NO_COLOR ? 'plain' : String(config.theme ?? 'terminal'));

  const screen = new Screen(theme());
  let shell!: Shell;
  const folder = (!options.all && host.project) || undefined;
  const app: App = new App(host, screen, (ui) => (shell = new Shell(ui, folder, terminalActions(ui, screen))));
  listenToTerminal(app, screen);
  if (options.withTour) showTour(app);
  else if (!app.savedState.read().isWelcomed) showWelcome(app);
  app.frames.now();

  const report = (error: unknown) => isTransient(error) || app.fail(error);
  function onLink(isAway: boolean): void {
    shell.isAway = isAway;
    if (!isAway) app.frames.catchUp();
    app.redraw();
  }
  try {
    for await (const events of client.events({
      after: seq,
      onAway: () => onLink(true),
      onOpen: () => shell.isAway && onLink(false),
    })) {
      app.frames.take(events);
      announceMergeResults(app, events).catch(report);
      alertOn(events, config.alert ?? 'bell', app, screen).catch(report);
      if (!events.some(({ type }) => type === 'config.changed')) continue;
      config = { ...config, ...(await readConfig()) };
      screen.useTheme(theme());
      app.redraw();
    }
  } finally {
    // Only a refusal ends the stream. The command line prints it, on the normal screen.
    screen.leave();
    setImmediate(() => process.exit());
  }
}

function listenToTerminal(app: App, screen: Screen): void {
  const read = createInputReader(
    (press) => app.press(press),
    (mouse) => app.point(mouse),
  );
  process.stdin.setEncoding('utf8').on('data', (chunk: string) => {
    read(chunk);
    app.frames.now();
  });
  process.stdout.on('resize', () => app.frames.now());
  // Ahead of blessed's own handlers, which leave the alternate screen and know nothing of our modes.
  process.prependListener('exit', () => screen.leave()).on('uncaughtExceptionMonitor', () => screen.leave());
  process.stdin.on('end', () => process.exit()).on('error', () => process.exit());
  process.on('SIGHUP', () => process.exit());
  for (const signal of ['SIGINT', 'SIGQUIT']) process.on(signal, () => app.isTerminalLent || process.exit());
}

function terminalActions(app: App, screen: Screen): Action[] {
  const suspend = () => {
    process.kill(process.pid, 'SIGSTOP');
  };
  return [
    { keys: KEYS.redraw, label: 'Draw the screen again', run: () => screen.clear() },
    { keys: KEYS.suspend, label: 'Suspend; fg comes back', run: () => app.lendTerminal(suspend) },
    { keys: [...KEYS.leave, ...KEYS.abort], label: 'Quit; agents go on', run: () => process.exit() },
  ];
}
