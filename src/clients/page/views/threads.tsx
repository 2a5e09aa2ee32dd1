import { MessageSquare, Telescope } from 'lucide-react';
import { useLocation } from 'wouter';
import type { Input } from '../data/api.ts';
import { describeCost } from '../data/cost.ts';
import { ofType } from '../data/live.ts';
import { nameOf } from '../data/url.ts';
import { CheckboxField, MoreOptions, withoutEmpty } from '../form/fields.tsx';
import { AgentFields, ProjectField } from '../form/pickers.tsx';
import { Ago, Empty, LoadedList, Row, Section, View } from '../parts/basics.tsx';
import { useProject } from '../parts/fields.tsx';
import { MessageForm } from '../parts/message.tsx';
import { ShowMore, useLiveRows } from '../parts/show-more.tsx';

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
  const { folder = '', paths } = useProject('none');
  const [, navigate] = useLocation();
  const threads = useLiveRows('threads.list', { all: true, kinds: [kind] }, { first: 50 }, ofType(/^job/));
  return (
    <View title={title}>
      {paths && (
        <MessageForm
          id={`new ${kind}`}
          title={title}
          label={label}
          button={button}
          choices={{ folder, engine: '', tier: '', agent: '', plan: false }}
          deliver={async (values, send) => {
            const input = { ...withoutEmpty(values), kind } as Input<'threads.start'>;
            navigate(`/jobs/${(await send('threads.start', input)).id}`);
          }}
        >
          {(choices) => (
            <>
              <div className="options">
                <ProjectField mayBeNone />
                {kind === 'chat' && <CheckboxField label="Plan mode" name="plan" />}
              </div>
              <MoreOptions>
                <AgentFields folder={choices.folder} />
              </MoreOptions>
            </>
          )}
        </MessageForm>
      )}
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
        <ShowMore {...threads} shown={threads.value?.length} />
      </Section>
    </View>
  );
}
