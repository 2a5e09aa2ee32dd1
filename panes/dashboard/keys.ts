// Every key of the dashboard, by what it means. An action can only take its keys from here.
import type { Option } from '../../src/core/decisions/card.ts';

declare const fromTable: unique symbol;
export type Key = string & { readonly [fromTable]: true };

const TABLE = {
  // Views
  board: ['b'],
  inbox: ['i'],
  watch: ['w'],
  chat: ['t'],
  agents: ['A'],
  knowledge: ['W'],
  routines: ['R'],
  spend: ['$'],
  apps: ['&'],
  settings: [','],
  views: ['V'],
  project: ['P'],

  // The dashboard itself
  help: ['?'],
  commands: [':', 'ctrl-p'],
  back: ['escape'],
  leave: ['q'],
  abort: ['ctrl-c'],
  redraw: ['ctrl-l'],
  suspend: ['ctrl-z'],
  startDaemon: ['U'],

  // Getting around
  down: ['j', 'down'],
  up: ['k', 'up'],
  left: ['h', 'left'],
  right: ['l', 'right'],
  pageDown: ['pagedown', 'ctrl-d'],
  pageUp: ['pageup', 'ctrl-u'],
  top: ['g', 'home'],
  end: ['G', 'end'],
  next: ['tab'],
  previous: ['shift-tab'],
  nextFile: [']'],
  previousFile: ['['],
  search: ['/'],
  /** Changes which part is shown: a filter, a period, a table. */
  filter: ['F'],
  fold: ['z'],

  // Whatever is at the cursor
  /** Goes into it, or accepts a dialog. It never answers a decision. */
  enter: ['enter'],
  open: ['o', 'space'],
  add: ['+'],
  takeAway: ['-'],
  askAgent: ['@'],
  edit: ['e'],
  undo: ['u'],
  remove: ['x'],
  removeFile: ['X'],
  start: ['s'],
  again: ['r'],
  pause: ['Z'],
  message: ['m'],
  comment: ['#'],
  copy: ['Y'],
  copyLastMessage: ['ctrl-y'],
  more: ['.'],

  // Jobs
  newJob: ['c'],
  research: ['Q'],
  answer: ['a'],
  merge: ['M'],
  diff: ['D'],
  sendReview: ['S'],
  postReview: ['O'],
  editComment: ['E'],
  shell: ['!'],
  interrupt: ['I'],
  takeOver: ['T'],
  cancel: ['C'],
  addToWatch: ['v'],

  // Decisions
  yes: ['y'],
  no: ['n'],
  note: ['d'],
  fix: ['f'],
  pullRequest: ['p'],
  numbered: ['1', '2', '3', '4', '5', '6', '7', '8', '9'],
  allOptions: ['0'],

  // The board
  moveLeft: ['H', 'shift-left'],
  moveDown: ['J', 'shift-down'],
  moveUp: ['K', 'shift-up'],
  moveRight: ['L', 'shift-right'],
  updateBase: ['B'],
  pushBase: ['^'],

  // Panes
  dividerLeft: ['<'],
  dividerRight: ['>'],
  evenPanes: ['='],
  automaticPanes: ['*'],

  // Writing
  newLine: ['ctrl-j', 'alt-enter'],
  writeInEditor: ['ctrl-g'],
  attachImage: ['ctrl-v'],
  detach: ['ctrl-x'],
};

export const KEYS = TABLE as Record<keyof typeof TABLE, Key[]>;

/** The letters that mean on every card what they mean here. */
const CARD_LETTERS = [KEYS.yes, KEYS.no, KEYS.remove, KEYS.again, KEYS.message, KEYS.fix].flat();

/** Options that do what a key of the dashboard does to a job. */
const BY_OPTION_ID = new Map([
  ['cancel', KEYS.cancel],
  ['interrupt', KEYS.interrupt],
]);

/** An option keeps its own letter only where that has the same meaning here. The others are numbered, up to nine. */
export function keysOfOptions(options: Option[]): (Key | undefined)[] {
  const numbers = [...KEYS.numbered];
  return options.map(({ id, key }) => {
    const letters = id === 'pr' ? [...CARD_LETTERS, ...KEYS.pullRequest] : CARD_LETTERS;
    return BY_OPTION_ID.get(id)?.[0] ?? letters.find((letter) => letter === key) ?? numbers.shift();
  });
}
