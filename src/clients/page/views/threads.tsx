import { useLocation } from 'wouter';
import { call, type Input } from '../data/api.ts';
import { describeCost } from '../data/cost.ts';
import { ofType, useLive } from '../data/live.ts';
import { nameOf } from '../data/url.ts';
import type { Fields } from '../parts/actions.tsx';
import { Ago, LoadedList, Row, Section, Tabs, View } from '../parts/basics.tsx';
import { AgentFields, Checkbox, useProject } from '../parts/fields.tsx';
import { MessageForm } from '../parts/message.tsx';

const WORDS = {
  chat: { title: 'Chat', label: 'Ask about the code or the board, or say what to get done', button: 'Start a chat' },
  research: { title: 'Research', label: 'What do you want to know?', button: 'Research it' },
};

export function Threads({ kind }: { kind: keyof typeof WORDS }) {
  const { title, label, button } = WORDS[kind];
  const { folder, picker } = useProject('none');
  const [, navigate] = useLocation();
  const threads = useLive('threads.list', { all: true, kinds: [kind], limit: 50 }, ofType(/^job/));

  async function send(message: { text: string; attach: string[] }, { plan, ...choices }: Fields): Promise<void> {
    const input = { ...choices, ...message, kind, folder, plan: Boolean(plan) } as Input<'threads.start'>;
    const thread = await call('threads.start', input);
    navigate(`/jobs/${thread.id}`);
  }
  return (
    <View title={title}>
      <Tabs
        label="Kinds of thread"
        tabs={Object.keys(WORDS).map((name) => ({ name, href: `/${name}`, isShown: name === kind }))}
      />
      <MessageForm purpose={kind} label={label} button={button} context={{ folder }} send={send}>
        {picker}
        <AgentFields folder={folder} />
        {kind === 'chat' && <Checkbox label="Plan mode" name="plan" />}
      </MessageForm>
      <Section title="Earlier">
        <LoadedList from={threads} whenEmpty="None yet.">
          {(one) => (
            <Row key={one.id} href={`/jobs/${one.id}`} title={one.title} badge={one.state}>
              {nameOf(one.project)} · {describeCost(one.spend)} · <Ago moment={one.movedAt} />
            </Row>
          )}
        </LoadedList>
      </Section>
    </View>
  );
}
