import { type ReactNode, useRef, useState } from 'react';
import { isRepeat, randomId, type Send, senderFor } from '../data/send.ts';
import { Button, Fault } from './basics.tsx';

/** Runs one thing at a time, and keeps why the last was refused. */
export function useAction() {
  const [state, setState] = useState<{ isBusy?: boolean; fault?: string }>({});
  const attempt = useRef<string>(undefined);
  async function run(task: (send: Send) => unknown): Promise<void> {
    if (state.isBusy) return;
    setState({ isBusy: true });
    attempt.current ??= randomId();
    try {
      await task(senderFor(attempt.current));
      attempt.current = undefined;
      setState({});
    } catch (error) {
      if (isRepeat(error)) attempt.current = undefined;
      setState({ fault: (error as Error).message });
    }
  }
  return { ...state, run };
}

interface ActionProps {
  run(send: Send): unknown;
  /** Asked first. */
  question?: string;
  look?: 'primary' | 'danger' | 'quiet' | 'quiet danger';
  label?: string;
  children: ReactNode;
}

export function Action({ run, question, look, label, children }: ActionProps) {
  const action = useAction();
  return (
    <>
      <Button
        className={look}
        aria-label={label}
        aria-disabled={action.isBusy}
        onClick={() => (!question || confirm(question)) && action.run(run)}
      >
        {children}
      </Button>
      <Fault>{action.fault}</Fault>
    </>
  );
}
