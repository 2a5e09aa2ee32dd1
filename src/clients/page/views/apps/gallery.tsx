import { LayoutGrid } from 'lucide-react';
import { PluginList } from './plugins.tsx';
import { RequestForm } from './request.tsx';
import './apps.css';
import { useLocation } from 'wouter';
import { call } from '../../data/api.ts';
import { ofType, useLive } from '../../data/live.ts';
import { Action, useAction } from '../../parts/actions.tsx';
import { Empty, Fault, Loaded, Row, Section, View } from '../../parts/basics.tsx';
import { FileButton } from '../../parts/file-button.tsx';

export function Gallery() {
  const [, navigate] = useLocation();
  const upload = useAction();
  const open = ({ id }: { id: string }) => navigate(`/apps/${id}`);
  async function take([file]: File[]): Promise<void> {
    const text = await file?.text();
    if (text === undefined) return;
    const isManifest = /\.ya?ml$/i.test(file?.name ?? '');
    open(await (isManifest ? call('apps.install', { manifest: text }) : call('apps.import', { text })));
  }
  return (
    <View
      title="Apps"
      tools={<FileButton label="Import" accept=".json,.yaml,.yml" take={(files) => upload.run(() => take(files))} />}
    >
      <Fault>{upload.fault}</Fault>
      <Loaded from={useLive('apps.list', {}, ofType(/^app\.changed|^project/))}>
        {({ apps, offers }) => (
          <>
            {apps.length === 0 && (
              <Empty icon={LayoutGrid} title="No app yet.">
                Describe one below.
              </Empty>
            )}
            <div className="gallery">
              {apps.map(({ id, isOn, manifest, fault, decision }) => (
                <Row
                  key={id}
                  href={`/apps/${id}`}
                  title={`${manifest.icon} ${manifest.name}`}
                  badge={fault ? 'failed' : decision ? 'waiting' : isOn ? undefined : 'off'}
                >
                  {manifest.description || manifest.models.map(({ name }) => name).join(', ')}
                </Row>
              ))}
            </div>
            {offers.length > 0 && (
              <Section title="Offered by your projects">
                {offers.map(({ id, folder, description, fault }) => (
                  <div key={folder} className="card">
                    <div className="spread">
                      <strong>{id}</strong>
                      {!fault && <Action run={(send) => send('apps.install', { folder }).then(open)}>Install</Action>}
                    </div>
                    <span className="faint">{fault ?? (description || folder)}</span>
                  </div>
                ))}
              </Section>
            )}
          </>
        )}
      </Loaded>
      <RequestForm
        id="new app"
        title="A new app"
        label="Describe an app. An agent writes its manifest, for you to read and install"
        button="Design it"
        file={(request, send) => send('apps.describe', request)}
      />
      <PluginList />
    </View>
  );
}
