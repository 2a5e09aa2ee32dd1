import { Bot, Sparkles } from 'lucide-react';
import { describeAgent } from '../../../shared/phrases.ts';
import { ofType, useLive } from '../../data/live.ts';
import { to } from '../../data/url.ts';
import { Empty, Loaded, Row, Tabs, View } from '../../parts/basics.tsx';
import { NoProject, useProject } from '../../parts/fields.tsx';
import { NewNameForm } from './new-name.tsx';
import { Brain } from './notes.tsx';

const LOOKS = {
  agents: {
    noun: 'agent',
    icon: Bot,
    hint: 'An agent is a name with instructions and tools of its own, to give jobs to.',
  },
  skills: {
    noun: 'skill',
    icon: Sparkles,
    hint: 'A skill is a set of instructions that an agent reads when it needs them.',
  },
} as const;
export type Kind = keyof typeof LOOKS;

export function Library({ part }: { part: Kind | 'brain' }) {
  const { folder, picker, paths } = useProject();
  const tabs = ['agents', 'skills', 'brain'].map((name) => ({
    name,
    href: to(`/${name}`, { project: folder }),
    isShown: name === part,
  }));
  const brain = folder ? <Brain folder={folder} /> : <NoProject />;
  return (
    <View title="Agents" tools={picker}>
      <Tabs label="What agents are and know" tabs={tabs} />
      {paths && (part === 'brain' ? brain : <FileList kind={part} folder={folder} />)}
    </View>
  );
}

function FileList({ kind, folder }: { kind: Kind; folder: string | undefined }) {
  const { noun, icon, hint } = LOOKS[kind];
  const addressOf = (name: string) => to(`/${kind}/${encodeURIComponent(name)}`, { project: folder });
  return (
    <>
      <Loaded from={useLive(`${kind}.list`, { folder }, ofType(/^library|^config/))}>
        {({ items, faults }) => (
          <>
            {faults.map(({ name, path, message }) => (
              <Row key={path} href={addressOf(name)} title={name} badge="failed">
                {message}
              </Row>
            ))}
            {items.map((item) => (
              <Row key={item.name} href={addressOf(item.name)} title={item.name} icon={icon}>
                {[item.description, 'persona' in item && `tools: ${describeAgent(item).tools}`]
                  .filter(Boolean)
                  .join(' · ')}
              </Row>
            ))}
            {items.length === 0 && (
              <Empty icon={icon} title="None yet.">
                {hint}
              </Empty>
            )}
          </>
        )}
      </Loaded>
      <NewNameForm noun={noun} folder={folder} />
    </>
  );
}
