import { MessageSquare, Telescope } from 'lucide-react';
import { useLocation } from 'wouter';
import { call, type Input } from '../data/api.ts';
import { describeCost } from '../data/cost.ts';
import { ofType, useLive } from '../data/live.ts';
import { nameOf } from '../data/url.ts';
import type { Fields } from '../parts/actions.tsx';
import { Ago, Empty, LoadedList, Row, Section, View } from '../parts/basics.tsx';
import { AgentFields, Checkbox, useProject } from '../parts/fields.tsx';
import { MessageForm } from '../parts/message.tsx';

const WORDS = {
  chat: {
    title: 'Chat',
    label: 'Ask about the code or the board, or say what to get done',
    button: 'Start a chat',
    icon: MessageSquare,
    hint: 'A chat reads your code and your board, and can file jobs.',
  },
  research: {
    title: 'Research',
    label: 'What do you want to know?',
    button: 'Research it',
    icon: Telescope,
    hint: 'An agent looks into a question, and reports with its sources.',
  },
};

export function Threads({ kind }: { kind: keyof typeof WORDS }) {
  const { title, label, button, icon, hint } = WORDS[kind];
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
      <MessageForm
        purpose={kind}
        label={label}
        button={button}
        context={{ folder }}
        send={send}
        more={<AgentFields folder={folder} />}
      >
        {picker}
        {kind === 'chat' && <Checkbox label="Plan mode" name="plan" />}
      </MessageForm>
      <Section title="Earlier">
        <LoadedList
          from={threads}
          whenEmpty={
            <Empty icon={icon} title="None yet.">
              {hint}
            </Empty>
          }
        >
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
