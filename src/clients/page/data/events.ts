import { useEffect, useState } from 'react';
import { call, client, type StreamedEvent } from './api.ts';

const PAGE = 100;
/** While it follows the end. What the reader asks for on top of that stays. */
const MOST_HELD = 600;

/** A job's latest events of some types, live, and a way to get earlier ones. */
export function useEvents(id: string, types: string[]) {
  const [state, setState] = useState<{ events?: StreamedEvent[]; hasEarlier: boolean; room: number }>({
    hasEarlier: false,
    room: MOST_HELD,
  });
  const load = async (before?: number) =>
    (await call('jobs.events', { id, types, before, limit: PAGE })) as StreamedEvent[];

  // biome-ignore lint/correctness/useExhaustiveDependencies: its callers are keyed by job, and their types are constants.
  useEffect(() => {
    const end = new AbortController();
    async function start(): Promise<void> {
      const first = await load();
      const after = first.at(-1)?.seq ?? 0;
      setState({ events: first, hasEarlier: first.length === PAGE, room: MOST_HELD });
      for await (const fresh of client.events({ jobId: id, after, signal: end.signal })) {
        setState((old) => {
          const all = [...(old.events ?? []), ...fresh.filter(({ type }) => types.includes(type))];
          return { ...old, events: all.slice(-old.room), hasEarlier: old.hasEarlier || all.length > old.room };
        });
      }
    }
    const attempt = () => !end.signal.aborted && void start().catch(() => setTimeout(attempt, 2000));
    attempt();
    return () => end.abort();
  }, [id]);

  async function loadEarlier(): Promise<void> {
    const page = await load(state.events?.[0]?.seq);
    setState((old) => ({
      events: [...page, ...(old.events ?? [])],
      hasEarlier: page.length === PAGE,
      room: old.room + PAGE,
    }));
  }
  return { ...state, loadEarlier };
}
