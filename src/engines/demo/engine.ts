import { installed, VERSION } from '../../install.ts';
import { newId } from '../../lib/ids.ts';
import type { Engine } from '../contract.ts';
import { OWN_SERVER } from '../policy/tool-list.ts';
import type { FromAgent, ToAgent } from './protocol.ts';

const MODEL = 'scripted';

/** A scripted agent that needs no account. It is a real process that really edits files and runs commands. */
export const demo: Engine = {
  id: 'demo',
  name: 'The demo agent',
  program: process.execPath,
  can: { ask: true, resume: true, steer: true, reportCost: true, editCommand: true, plan: true, images: false },
  isCandidate: false,
  isScripted: true,
  usesSandbox: true,
  installHint: 'It comes with muxcrew.',
  loginHint: 'It needs no login.',
  parentMarkers: [],
  testedVersion: null,
  // It remembers nothing, so any id will do.
  copyConversation: async () => newId(),
  models: async () => [MODEL],
  probe: async () => ({ version: VERSION, isLoggedIn: true, login: null }),
  command: ({ model, sessionId, mcpServers, sandbox }) => ({
    args: [installed('dist', 'demo-agent.cjs'), model ?? MODEL, ...(sessionId ? [sessionId] : [])],
    env: {
      MUXCREW_DEMO_TOOLS: JSON.stringify(mcpServers[OWN_SERVER] ?? null),
      MUXCREW_DEMO_SHELL: sandbox?.writeEntrance('sh', ['/bin/sh']) ?? '/bin/sh',
    },
  }),

  connect(host) {
    const send = (message: ToAgent) => host.send(message);
    let said = 0;
    return {
      say(text) {
        said += 1;
        send({ type: 'say', text });
      },
      interrupt: () => send({ type: 'interrupt' }),
      receive(message) {
        const line = message as FromAgent;
        if (line.type === 'event') host.emit(line.event);
        if (line.type === 'withdraw') host.withdraw(line.id);
        if (line.type === 'idle' && line.heard === said) host.idle(line.result);
        if (line.type !== 'permission' && line.type !== 'question') return;
        const asked =
          line.type === 'permission'
            ? host.askPermission(line.id, line.call)
            : host.askQuestion(line.id, line.question);
        void asked.then((answer) => send({ type: 'answer', id: line.id, answer }));
      },
    };
  },
};
