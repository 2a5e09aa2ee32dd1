/** In Markdown. */
export const TOUR = [
  {
    title: 'The board',
    text: 'Each card is a job: a brief, an agent, and a git worktree of its own. Your checkout is not touched until you merge.\n\n`c` creates a job. The arrows choose a card and `o` opens it. `H` `J` `K` `L` or the mouse move it; moving it into progress starts it.',
  },
  {
    title: 'The inbox',
    text: 'Whatever needs you is counted at the top: a command, a question, a plan, a merge, a job that has failed or stopped. Nothing pops up, and silence never allows.\n\n`i` shows the list, with what holds up the most first. Each card lists its keys: `y` says yes, `n` no, and `e` lets you edit it first.',
  },
  {
    title: 'Watching',
    text: '`w` shows the jobs at work side by side, and `m` sends one a message.\n\n`Enter` attaches to the tmux window in which the agent runs. `Ctrl-Q` brings you back.',
  },
  {
    title: 'Landing',
    text: "When the agent is done and the project's check has passed, the job is in review. `D` shows its diff and `M` merges it.\n\nWhat lands is the commit that you were shown, checked again as the merged result.",
  },
  {
    title: 'And the rest',
    text: '`$` shows what was spent, and `,` has the caps and other settings. A key means the same in every view: `?` lists them, and `:` finds a command by name.\n\n`q` quits. The agents go on without the dashboard.',
  },
];
