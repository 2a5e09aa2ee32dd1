import './settings.css';
import { useId } from 'react';
import {
  CAP_KEYS,
  DEFAULT_KEYS,
  type Key,
  NOTICE_KEYS,
  PROJECT_KEYS,
  settingAt,
  TIER_KEY,
} from '../../shared/setting-keys.ts';
import { call } from '../data/api.ts';
import { never, ofType, useLive } from '../data/live.ts';
import { nameOfSetting } from '../data/setting-names.ts';
import { wordFor } from '../data/words.ts';
import { Action, useAction } from '../parts/actions.tsx';
import { Ago, Facts, Fault, Loaded, LoadedList, Section, View } from '../parts/basics.tsx';
import { Choice, Text, useProject } from '../parts/fields.tsx';
import { Disk, GitHub, MovedProject } from './maintenance.tsx';
import { Notifications } from './notifications.tsx';

const isChange = ofType(/^config|^device/);

export function Settings() {
  const { folder, picker } = useProject();
  const engines = useLive('engines.list', {}, never).value ?? [];
  const bots = useLive('bots.status', {}, isChange).value ?? [];
  const tiers = useLive('engines.tiers', {}, isChange).value ?? [];
  const tierKeys = tiers.map(({ engine, tier, model }) => ({
    key: `tiers.${engine}.${tier}`,
    unset: model ?? 'none',
    help: '',
  }));
  return (
    <View title="Settings">
      <Section title="Caps">
        <Keys keys={CAP_KEYS} />
      </Section>
      <Section title="Engines">
        <Facts
          facts={Object.fromEntries(
            engines.map(({ id, usable, version, installed, fault }) => [
              id,
              usable ? `Ready ${version ?? ''}` : installed ? fault : 'Not installed',
            ]),
          )}
        />
        <Keys keys={[...DEFAULT_KEYS, TIER_KEY, ...tierKeys]} />
      </Section>
      {folder && (
        <Section title="One project">
          {picker}
          <Keys key={folder} keys={PROJECT_KEYS} folder={folder} />
        </Section>
      )}
      <GitHub folder={folder} />
      {folder && <MovedProject folder={folder} />}
      <Disk />
      <Notifications />
      <Section title="Notices">
        <Keys keys={NOTICE_KEYS} />
        <div className="row">
          <Action run={() => call('notices.test', {})}>Send a test notice</Action>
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
                <Action question={`Sign ${name} out?`} run={() => call('devices.revoke', { id })}>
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

function Keys({ keys, folder }: { keys: Key[]; folder?: string }) {
  return (
    <Loaded from={useLive('config.list', { folder }, isChange)}>
      {(config) => (
        <div className="card settings">
          {keys.map((one) => {
            const now = asTyped(settingAt(config, one.key));
            return <Setting key={`${one.key} ${now}`} setting={one} now={now} folder={folder} />;
          })}
        </div>
      )}
    </Loaded>
  );
}

/** A list is shown as it must be typed. */
function asTyped(value: unknown): string {
  if (!Array.isArray(value)) return String(value ?? '');
  return value.length > 0 ? JSON.stringify(value) : '';
}

interface SettingProps {
  setting: Key;
  now: string;
  folder?: string;
}

/** It is saved when it is chosen, or when its field is left. */
function Setting({ setting: { key, help, choices, unset, widens }, now, folder }: SettingProps) {
  const action = useAction();
  const helpId = useId();
  const name = nameOfSetting(key);
  function save(typed: string): void {
    const value = typed.trim();
    if (value === now || (widens && value === 'true' && !confirm(`Turn on "${name}"? ${help}`))) return;
    void action.run(() => call('config.set', { key, value: value || null, folder }));
  }
  return (
    <div className="setting">
      {choices ? (
        <Choice
          label={name}
          aria-describedby={helpId}
          options={choices}
          show={wordFor}
          none={unset}
          value={now}
          onValue={save}
        />
      ) : (
        <Text
          label={name}
          aria-describedby={helpId}
          placeholder={unset}
          defaultValue={now}
          onBlur={({ target }) => save(target.value)}
          onKeyDown={(event) => event.key === 'Enter' && save(event.currentTarget.value)}
        />
      )}
      <small id={helpId} className="faint">
        {help}
      </small>
      <Fault>{action.fault?.replaceAll(key, name)}</Fault>
    </div>
  );
}
