// A project's settings for the agent CLIs. They are read from the person's checkout, as their own terminal would.

import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { CliSettings, TrustedSettings } from '../../engines/contract.ts';
import { Registry } from '../../engines/plugin-api/registry.ts';
import { digestOf } from '../../lib/digest.ts';
import { orUndefined } from '../../lib/or-undefined.ts';
import { messageOf } from '../../lib/refusal.ts';
import { decodeText } from '../../lib/text/file.ts';

const LARGEST_FILE_BYTES = 1_000_000;

export interface CliSurvey extends Omit<CliSettings, 'needsTrust'> {
  needsTrust?: { settings: TrustedSettings; digest: string };
  /** Why they cannot be read. */
  fault?: string;
}

const isEmpty = (value: unknown) => Object.keys(value ?? {}).length === 0;
const withoutEmpty = <Value extends object>(value: Value) =>
  JSON.parse(JSON.stringify(Object.fromEntries(Object.entries(value).filter(([, one]) => !isEmpty(one))))) as Value;

/** Undefined if no CLI has any. */
export function surveyClis(folder: string): Record<string, CliSurvey> | undefined {
  const files = {
    list: (name: string) =>
      (orUndefined(() => readdirSync(join(folder, name))) ?? []).sort().map((one) => join(name, one)),
    read(path: string) {
      const found = orUndefined(() => statSync(join(folder, path), { throwIfNoEntry: false }));
      if (found && found.size > LARGEST_FILE_BYTES) throw new Error(`${path} is over the limit of 1 MB.`);
      return found?.isFile() ? decodeText(readFileSync(join(folder, path)), path) : undefined;
    },
  };
  const surveys = new Registry().engines.map(({ id, project }): [string, CliSurvey] => {
    try {
      const { needsTrust = {}, ...narrowing } = project?.readSettings(files) ?? {};
      const settings = withoutEmpty(needsTrust);
      return [
        id,
        withoutEmpty({
          ...narrowing,
          needsTrust: isEmpty(settings) ? undefined : { settings, digest: digestOf(['cli', settings]) },
        }),
      ];
    } catch (error) {
      return [id, { fault: messageOf(error) }];
    }
  });
  const found = surveys.filter(([, survey]) => !isEmpty(survey));
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}
