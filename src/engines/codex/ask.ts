import type { Cli } from '../contract.ts';
import { HELLO } from './driver.ts';

export const APP_SERVER = { args: ['app-server'], env: {} };

const send = ({ call }: Cli, method: string, params: object) =>
  call(APP_SERVER, [
    { method: 'initialize', params: HELLO },
    { method, params },
  ]);

/** One question to an app-server of its own. Undefined if that gives no result. */
export async function ask<Result>(cli: Cli, method: string): Promise<Result | undefined> {
  return (await send(cli, method, {}))?.result as Result | undefined;
}

/** The same for a call that must succeed. */
export async function request<Result>(cli: Cli, method: string, params: object): Promise<Result> {
  const answer = await send(cli, method, params);
  if (!answer?.result) throw new Error(answer?.error?.message ?? `it gave no answer to ${method}`);
  return answer.result as Result;
}
