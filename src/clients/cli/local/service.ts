import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { installed } from '../../../install.ts';
import { Refusal } from '../../../lib/refusal.ts';
import { createHome } from '../../../system/home/create.ts';
import { saveFile } from '../../../system/home/durable.ts';
import type { Home } from '../../../system/home/paths.ts';
import { forgetCarried, storeServiceEnvironment } from '../../../system/home/service-environment.ts';
import { platform } from '../../../system/platform/platform.ts';
import { launchd, type ManagedService, systemd } from './service-managers.ts';

/** launchd kills a service that has not ended after 20 seconds. */
const STOP_MS = 30_000;

export function serviceOf(home: Home): ManagedService {
  const command = [process.execPath, installed('dist', 'muxcrew.cjs'), 'service', 'run'];
  return { launchd, systemd }[platform.serviceManager](home, command);
}

export async function installService(home: Home, service = serviceOf(home)): Promise<void> {
  await tellManager(service.probe, 'No service manager answers. Run "muxcrew service run" under a supervisor of yours');
  createHome(home);
  storeServiceEnvironment(home, process.env);
  if (existsSync(service.file)) await stop(service);
  mkdirSync(dirname(service.file), { recursive: true });
  saveFile(service.file, service.content);
  for (const command of service.start) await tellManager(command, `${service.file} is written, but does not start`);
}

export async function uninstallService(home: Home): Promise<ManagedService> {
  const service = serviceOf(home);
  if (!existsSync(service.file)) throw new Refusal('missing', `No service is installed: there is no ${service.file}`);
  await stop(service);
  rmSync(service.file);
  forgetCarried(home);
  return service;
}

/** Stopping fails for a service that is not loaded, which is as good. */
async function stop({ name, stop: command, isLoaded }: ManagedService): Promise<void> {
  const succeeds = async ([program = '', ...args]: string[]) => !(await execa(program, args, { reject: false })).failed;
  await succeeds(command);
  for (const end = Date.now() + STOP_MS; isLoaded && (await succeeds(isLoaded)); await sleep(100))
    if (Date.now() > end) throw new Refusal('unavailable', `${name} has not stopped yet. Try again in a moment.`);
}

async function tellManager([program = '', ...args]: string[], otherwise: string): Promise<void> {
  const result = await execa(program, args, { reject: false });
  if (result.failed) throw new Refusal('unavailable', `${otherwise}.\n${result.stderr || result.shortMessage}`);
}
