// The settings for the agent CLIs. A project's are read from the person's checkout, as their own terminal would.

import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Registry } from '../../engines/plugin-api/registry.ts';
import type { CliSettings, ProjectFiles, TrustedSettings } from '../../engines/setup-types.ts';
import { digestOf } from '../../lib/digest.ts';
import { orUndefined } from '../../lib/or-undefined.ts';
import { messageOf } from '../../lib/refusal.ts';
import { decodeText } from '../../lib/text/file.ts';
import type { Environment } from '../../system/process/environment.ts';

const LARGEST_FILE_BYTES = 1_000_000;

export interface CliSurvey extends Omit<CliSettings, 'needsTrust'> {
  needsTrust?: { settings: TrustedSettings; digest: string };
  /** Why they cannot be read. */
  fault?: string;
}

const isEmpty = (value: unknown) => Object.keys(value ?? {}).length === 0;
const withoutEmpty = <Value extends object>(value: Value) =>
  JSON.parse(JSON.stringify(Object.fromEntries(Object.entries(value).filter(([, one]) => !isEmpty(one))))) as Value;

/** `locate` gives the place of a file that a CLI names, if it has one. */
function filesAt(locate: (path: string) => string | undefined) {
  return {
    list: (name: string) =>
      (orUndefined(() => readdirSync(locate(name) ?? '')) ?? []).sort().map((one) => join(name, one)),
    read(path: string) {
      const file = locate(path) ?? '';
      const found = orUndefined(() => statSync(file, { throwIfNoEntry: false }));
      if (found && found.size > LARGEST_FILE_BYTES) throw new Error(`${path} is over the limit of 1 MB.`);
      return found?.isFile() ? decodeText(readFileSync(file), path) : undefined;
    },
  };
}

/** What the person's own settings forbid or want asked. muxcrew's rule to ask about everything would outrank those. */
export function personsRules(cli: ProjectFiles, env: Environment): CliSurvey {
  const [folder, prefix] = [cli.personsFolder(env), `${cli.folder}/`];
  try {
    const { denied, alwaysAsk, neverRun, askBefore } = cli.readSettings(
      filesAt((path) => (path.startsWith(prefix) ? join(folder, path.slice(prefix.length)) : undefined)),
    );
    return withoutEmpty({ denied: cli.keepsPersonsDenials ? undefined : denied, alwaysAsk, neverRun, askBefore });
  } catch (error) {
    return { fault: messageOf(error).replace(prefix, `${folder}/`) };
  }
}

/** Undefined if no CLI has any. */
export function surveyClis(folder: string): Record<string, CliSurvey> | undefined {
  const files = filesAt((path) => join(folder, path));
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
