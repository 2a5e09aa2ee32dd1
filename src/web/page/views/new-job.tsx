import { useLocation } from 'wouter';
import { PRIORITIES } from '../../../jobs/priorities.ts';
import { MODES } from '../../../policy/types.ts';
import { call, type Input } from '../data/api.ts';
import type { Fields } from '../parts/actions.tsx';
import { Empty, View } from '../parts/basics.tsx';
import { Choice, Text, Tick, useProject, WhoFields } from '../parts/fields.tsx';
import { MessageForm } from '../parts/message.tsx';

export function NewJob() {
  const { folder, picker, paths } = useProject();
  const [, navigate] = useLocation();

  async function send(
    { text, attach }: { text: string; attach: string[] },
    { plan, backlog, budget, ...choices }: Fields,
  ): Promise<void> {
    const job = {
      ...choices,
      folder,
      brief: text,
      attach,
      plan: Boolean(plan),
      backlog: Boolean(backlog),
      budget: budget === undefined ? undefined : Number(budget),
    };
    navigate(`/jobs/${(await call('jobs.create', job as Input<'jobs.create'>)).id}`);
  }
  return (
    <View title="New job">
      {paths?.length === 0 && <Empty>There is no project yet. On your machine, run muxcrew project add in one.</Empty>}
      {folder && (
        <MessageForm purpose="job" label="What should the agent do?" button="Create the job" send={send}>
          {picker}
          <WhoFields folder={folder} />
          <Choice label="Mode" name="mode" none="default" options={MODES} />
          <Choice label="Priority" name="priority" defaultValue="normal" options={PRIORITIES} />
          <Text label="Budget in dollars" name="budget" type="number" min={0} step="any" inputMode="decimal" />
          <Tick label="Plan first" name="plan" />
          <Tick label="Start later" name="backlog" />
        </MessageForm>
      )}
    </View>
  );
}
