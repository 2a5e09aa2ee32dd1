import { useLocation } from 'wouter';
import { MODES } from '../../../engines/policy/types.ts';
import { listIn } from '../../../lib/text/clip.ts';
import { PRIORITIES } from '../../../work/board/priorities.ts';
import { call, type Input } from '../data/api.ts';
import { never, useLive } from '../data/live.ts';
import type { Fields } from '../parts/actions.tsx';
import { Empty, View } from '../parts/basics.tsx';
import { Choice, Text, Tick, useProject, WhoFields } from '../parts/fields.tsx';
import { MessageForm } from '../parts/message.tsx';

export function NewJob() {
  const { folder = '', picker, paths } = useProject();
  const open = useLive('jobs.list', folder ? { folder, endedLimit: 0 } : undefined, never).value ?? [];
  const teams = useLive('teams.list', folder ? { folder } : undefined, never).value ?? [];
  const [, navigate] = useLocation();

  async function send(
    { text, attach }: { text: string; attach: string[] },
    { plan, backlog, budget, after, bakeoff, engine, tier, ...choices }: Fields,
  ): Promise<void> {
    const job = {
      ...choices,
      folder,
      brief: text,
      attach,
      after: listIn(after),
      plan: Boolean(plan),
      backlog: Boolean(backlog),
      budget: budget === undefined ? undefined : Number(budget),
    };
    if (bakeoff) {
      const [first] = await call('bakeoff.start', { ...job, on: listIn(bakeoff) });
      return navigate(`/jobs/${first?.id}/bake-off`);
    }
    const { id } = await call('jobs.create', { ...job, engine, tier } as Input<'jobs.create'>);
    navigate(`/jobs/${id}`);
  }
  return (
    <View title="New job">
      {paths?.length === 0 && <Empty>There is no project yet. On your machine, run muxcrew project add in one.</Empty>}
      {folder && (
        <MessageForm
          scene={{ folder }}
          purpose="job"
          label="What should the agent do?"
          button="Create the job"
          send={send}
        >
          {picker}
          <WhoFields folder={folder} />
          <Choice label="Team" name="team" none="one agent" options={teams.map(({ name }) => name)} />
          <Choice label="Mode" name="mode" none="default" options={MODES} />
          <Choice label="Priority" name="priority" defaultValue="normal" options={PRIORITIES} />
          <Text label="Budget in dollars" name="budget" type="number" min={0} step="any" inputMode="decimal" />
          <Choice
            label="After"
            name="after"
            none="nothing"
            options={open.map(({ id }) => id)}
            show={(id) => open.find((one) => one.id === id)?.title ?? id}
          />
          <Text label="Bake-off between" name="bakeoff" placeholder="easy, complex" />
          <Tick label="Plan first" name="plan" />
          <Tick label="Start later" name="backlog" />
        </MessageForm>
      )}
    </View>
  );
}
