import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { execa } from 'execa';
import { installed } from '../../../install.ts';
import { Refusal } from '../../../lib/refusal.ts';
import { createHome } from '../../../system/home/create.ts';
import { saveFile } from '../../../system/home/durable.ts';
import type { Home } from '../../../system/home/paths.ts';
import { forgetCarried, storeServiceEnvironment } from '../../../system/home/service-environment.ts';
import { launchd, type ManagedService, systemd } from './service-managers.ts';

export function serviceOf(home: Home): ManagedService {
  const command = [process.execPath, installed('dist', 'muxcrew.cjs'), 'service', 'run'];
  return (process.platform === 'darwin' ? launchd : systemd)(home, command);
}

export async function installService(home: Home): Promise<void> {
  const service = serviceOf(home);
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

/** This fails for a service that is not loaded, which is as good. */
function stop({ stop: [program = '', ...args] }: ManagedService): Promise<unknown> {
  return execa(program, args, { reject: false });
}

async function tellManager([program = '', ...args]: string[], otherwise: string): Promise<void> {
  const result = await execa(program, args, { reject: false });
  if (result.failed) throw new Refusal('unavailable', `${otherwise}.\n${result.stderr || result.shortMessage}`);
}
