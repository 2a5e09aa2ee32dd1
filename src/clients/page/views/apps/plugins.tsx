import { ofType, useLive } from '../../data/live.ts';
import { Action } from '../../parts/actions.tsx';
import { Badge, Empty, Fault, Loaded, Section } from '../../parts/basics.tsx';
import { useProject } from '../../parts/fields.tsx';
import { Markdown } from '../../parts/markdown.tsx';

const isChange = ofType(/^plugin|^job\.state/);

export function PluginList() {
  const { folder, picker } = useProject('none');
  const all = useLive('plugins.list', { folder }, isChange).value ?? [];
  return (
    <Section title="Plugins">
      <div className="options">{picker}</div>
      {all.length === 0 && <Empty>No plugins here.</Empty>}
      {all.map(({ name, path, state, fault, adds, panels }) => (
        <div key={path} className="card">
          <div className="spread">
            <strong>{name}</strong>
            <Badge>{state}</Badge>
          </div>
          <span className="faint">{adds.join(', ') || path}</span>
          <Fault>{fault}</Fault>
          {fault && <Action run={(send) => send('plugins.check', { folder, name })}>Try it again</Action>}
          {state === 'on' && panels.map((panel) => <Panel key={panel} which={{ folder, name, panel }} />)}
        </div>
      ))}
    </Section>
  );
}

function Panel({ which }: { which: { folder?: string; name: string; panel: string } }) {
  return (
    <Loaded from={useLive('plugins.panel', which, isChange)}>
      {({ text }) => <Markdown text={`## ${which.panel}\n${text}`} />}
    </Loaded>
  );
}
