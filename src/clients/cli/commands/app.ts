import { Argument, type Command, Option } from 'commander';
import { SCOPES, type Scope } from '../../../apps/manifest.ts';
import {
  changeApp,
  checkApp,
  describeApp,
  exportApp,
  importApp,
  installApp,
  listApps,
  printApp,
  syncApps,
  uninstallApp,
} from '../apps/lifecycle.ts';
import { addRow, collectPair, drawChart, listRows, removeRow, setRow } from '../apps/rows.ts';
import { addEngineOptions, collect } from '../job-options.ts';
import { wholeNumber } from '../numbers.ts';
import { addCommand, subcommandsOf } from '../session.ts';

export function define(program: Command): void {
  const parent = addCommand(
    program,
    'app',
    'small apps with tables, lists and charts, from one manifest',
    'app install examples/apps/expenses',
  );
  const sub = subcommandsOf(parent);
  const where = () => new Option('-w, --where <filter>', 'like amount:gt:10; can be repeated').argParser(collect);
  const id = () => new Argument('<id>', "a row's").argParser(wholeNumber);

  sub('ls', 'list the installed apps, and those that this project offers', 'ls').handle(listApps);
  sub('install <folder>', 'install an app, or update it', 'install ./expenses').handle(installApp);
  sub('check [folder]', 'find the faults in a manifest', 'check ./expenses').handle(checkApp);
  sub('sync', "update those that came from this project's .muxcrew/apps", 'sync').handle(syncApps);
  sub('rows <app> <model>', 'list rows', 'rows expenses expense --where amount:gt:10')
    .addOption(where())
    .option('--search <words>', 'only rows that have each word in some field')
    .option('--sort <fields>', 'like category,-amount')
    .option('-n, --limit <count>', 'how many (default: 100, and with --json 10,000)', wholeNumber)
    .option('--offset <count>', 'how many to skip', wholeNumber)
    .handle(listRows);
  sub('add <app> <model>', 'add a row', 'add expenses expense what=Tea amount=2.50')
    .argument('[values...]', 'each as field=value', collectPair)
    .handle(addRow);
  sub('set <app> <model>', 'change a row', 'set expenses expense 1 qty=2')
    .addArgument(id())
    .argument('<values...>', 'each as field=value', collectPair)
    .handle(setRow);
  sub('rm <app> <model>', 'delete a row', 'rm expenses expense 1').addArgument(id()).handle(removeRow);
  sub('chart <app> [view]', 'draw a chart', 'chart expenses').addOption(where()).handle(drawChart);
  addEngineOptions(
    sub(
      'describe <text>',
      'have an agent write a manifest, and print it',
      'describe "books that I lend" > books/app.yaml',
    ),
  ).handle(describeApp);
  addEngineOptions(sub('change <app> <text>', 'have an agent change it', 'change expenses "add who paid"'))
    .option('--wait', 'follow the job, answering here')
    .handle(changeApp);

  const plain = {
    show: ['get', 'show an app'],
    undo: ['undo', 'take back its newest change'],
    start: ['start', "run a container app's code"],
    stop: ['stop', 'end that'],
  } as const;
  for (const [name, [operation, description]] of Object.entries(plain))
    sub(`${name} <app>`, description, `${name} expenses`).handle(async (session, app: string) =>
      printApp(session, await session.call(`apps.${operation}`, { app })),
    );
  for (const name of ['on', 'off'])
    sub(`${name} <app>`, `switch it ${name}; its rows stay`, `${name} expenses`).handle(async (session, app: string) =>
      printApp(session, await session.call('apps.switch', { app, isOn: name === 'on' })),
    );
  for (const name of ['grant', 'revoke'])
    sub(`${name} <app>`, `${name} one of the scopes that it asks for`, `${name} report spend:read`)
      .addArgument(new Argument('<scope>').choices(SCOPES))
      .handle(async (session, app: string, scope: Scope) =>
        printApp(session, await session.call('apps.grant', { app, scope, isGranted: name === 'grant' })),
      );

  sub('export <app>', 'write it to one file', 'export expenses --data')
    .option('--data', 'with its rows')
    .option('-o, --out <file>', 'default: APP.app.json')
    .handle(exportApp);
  sub('import <file>', 'install an export', 'import expenses.app.json').handle(importApp);
  sub('uninstall <app>', 'remove it and drop its rows, after asking', 'uninstall expenses')
    .option('-y, --yes', 'approve that at once')
    .handle(uninstallApp);
}
