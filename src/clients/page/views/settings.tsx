import './settings.css';
import {
  CAP_KEYS,
  type Choices,
  DEFAULT_KEYS,
  HOST_KEY,
  type Key,
  NOTICE_KEYS,
  offeredKeys,
  PROJECT_KEYS,
  TIER_KEY,
  tierKey,
} from '../../shared/setting-keys.ts';
import type { Output } from '../data/api.ts';
import { useHostNames } from '../data/hosts.ts';
import { type Live, never, ofType, useLive } from '../data/live.ts';
import { wordFor } from '../data/words.ts';
import { dropAllDrafts } from '../form/drafts.ts';
import { dropAllFiles } from '../form/kept-files.ts';
import { useChoices } from '../form/worker-fields.tsx';
import { Action } from '../parts/actions.tsx';
import { Ago, Facts, Loaded, LoadedList, Notes, Section, View } from '../parts/basics.tsx';
import { useProject } from '../parts/fields.tsx';
import { Hosts } from './hosts.tsx';
import { Disk, GitHub, MovedProject } from './maintenance.tsx';
import { Notifications } from './notifications.tsx';
import { Queue } from './queue.tsx';
import { Setting } from './setting.tsx';

const isChange = ofType(/^config|^device/);

export function Settings() {
  const { folder, picker } = useProject();
  const engines = useLive('engines.list', {}, never).value ?? [];
  const bots = useLive('bots.status', {}, isChange).value ?? [];
  const tiers = useLive('engines.tiers', {}, isChange).value ?? [];
  const hosts = useHostNames();
  const home = { layers: useLive('config.layers', {}, isChange), choices: useChoices(undefined), hosts };
  const hostKeys = home.layers.value ? offeredKeys([HOST_KEY], home.layers.value, hosts) : [];
  return (
    <View title="Settings">
      <Section title="Caps">
        <Keys {...home} keys={CAP_KEYS} />
      </Section>
      <Queue engines={home.choices.engines.map(({ id }) => id)} />
      <Section title="Engines">
        <Facts
          facts={Object.fromEntries(
            engines.map(({ id, usable, version, installed, fault }) => [
              id,
              usable ? `Ready ${version ?? ''}` : installed ? fault : 'Not installed',
            ]),
          )}
        />
        <Keys {...home} keys={[...DEFAULT_KEYS, TIER_KEY, ...tiers.map(tierKey)]} />
      </Section>
      {folder && (
        <Section title="One project">
          {picker}
          <ProjectKeys key={folder} folder={folder} hosts={hosts} />
        </Section>
      )}
      <Hosts hasAny={hosts.length > 0}>{hostKeys.length > 0 && <Keys {...home} keys={hostKeys} />}</Hosts>
      <GitHub folder={folder} />
      {folder && <MovedProject folder={folder} />}
      <Disk />
      <Notifications />
      <Section title="Notices">
        <Keys {...home} keys={NOTICE_KEYS} />
        <div className="row">
          <Action run={(send) => send('notices.test', {})}>Send a test notice</Action>
        </div>
        <Facts
          facts={Object.fromEntries(
            bots.map(({ platform, state, faults }) => [wordFor(platform), [wordFor(state), ...faults].join('\n')]),
          )}
        />
      </Section>
      <Section title="Devices">
        <LoadedList from={useLive('devices.list', {}, isChange)}>
          {({ id, name, usedAt, isCaller }) => (
            <div key={id} className="card item">
              <span className="spread">
                <span>
                  <strong>{name}</strong>{' '}
                  <span className="faint">{isCaller ? 'this one' : <Ago moment={usedAt} />}</span>
                </span>
                <Action
                  question={`Sign ${name} out?${isCaller ? ' Its drafts are deleted.' : ''}`}
                  run={async (send) => {
                    await send('devices.revoke', { id });
                    if (!isCaller) return;
                    dropAllDrafts();
                    await dropAllFiles();
                  }}
                >
                  Sign out
                </Action>
              </span>
            </div>
          )}
        </LoadedList>
      </Section>
    </View>
  );
}

function ProjectKeys({ folder, hosts }: { folder: string; hosts: string[] }) {
  const layers = useLive('config.layers', { folder }, isChange);
  return <Keys keys={PROJECT_KEYS} layers={layers} choices={useChoices(folder)} {...{ folder, hosts }} />;
}

interface KeysProps {
  keys: Key[];
  layers: Live<Output<'config.layers'>>;
  choices: Choices;
  /** Those that are added. */
  hosts: string[];
  folder?: string;
}

function Keys({ keys, layers, choices, hosts, folder }: KeysProps) {
  return (
    <Loaded from={layers}>
      {(now) => (
        <>
          <Notes
            look="bad"
            texts={now.fault ? [`The repository's own settings are left out here. ${now.fault}`] : []}
          />
          <div className="card settings">
            {offeredKeys(keys, now, hosts).map((one) => (
              <Setting key={one.key} setting={one} layers={now} choices={{ ...choices, hosts }} folder={folder} />
            ))}
          </div>
        </>
      )}
    </Loaded>
  );
}
