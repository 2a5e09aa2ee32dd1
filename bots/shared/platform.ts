// The contract between what all bots share and a platform, which only draws and transports.
import type { BotOptions, Report } from '../../src/daemon/bot-supervisor/platforms.ts';

export interface Place {
  channel: string;
  thread?: string;
}

/** A stretch of text. Its style travels beside it, so that no text can pass for markup. */
export interface Piece {
  text: string;
  style?: 'bold' | 'code' | 'block';
}

export interface Paragraph {
  heading?: string;
  pieces: Piece[];
  /** A quote holds an agent's words, and nothing in it can leave it. */
  look?: 'quote' | 'small';
}

export interface Button {
  label: string;
  action: string;
  style?: 'primary' | 'danger';
  /** It approves nothing, so it is offered even when the card cannot be read whole. */
  refuses?: boolean;
}

/** A message, masked and cut to fit. */
export interface Drawing {
  /** Names it, for the reader and for finding it again. */
  key: string;
  title: string;
  /** The project and the job that it is about. */
  about: string;
  body: Paragraph[];
  /** The last lines: that it was cut, who answered, what came of it. */
  notes: string[];
  buttons: Button[];
  /** Options of which several can be chosen. They arrive as the values of a click. */
  choices?: { action: string; options: { value: string; label: string }[] };
  /** Ids of people to mention. Nobody else is ever pinged. */
  notify: string[];
  file?: { name: string; text: string };
}

export interface Form {
  action: string;
  title: string;
  label: string;
  text?: string;
  mayBeEmpty?: boolean;
}

export interface User {
  id: string;
  /** For the record only. It decides nothing. */
  name: string;
}

interface Incoming {
  user: User;
  /** Only they see it. */
  replyPrivately(drawing: Drawing): Promise<unknown>;
}

export interface Message extends Incoming {
  id: string;
  place: Place;
  /** Without the mention of the bot. */
  text: string;
  mentionsBot: boolean;
  isDirect: boolean;
  files: { name: string; size: number; download(): Promise<Response> }[];
}

export interface Click extends Incoming {
  action: string;
  values: string[];
  /** What was typed, if it is a form that was sent. */
  text?: string;
  /** One of these two must come within three seconds. */
  acknowledge(): Promise<unknown>;
  open(form: Form): Promise<unknown>;
}

export interface Command extends Incoming {
  id: string;
  channel: string;
  text: string;
}

export interface Listeners {
  message(message: Message): Promise<void>;
  click(click: Click): Promise<void>;
  command(command: Command): Promise<void>;
  report(report: Report): void;
  /** It will not connect again by itself. */
  giveUp(fault: string): void;
}

export interface Platform {
  /** The longest text that a form can hold. */
  longestInput: number;
  /** Resolves once it can post. */
  connect(listeners: Listeners): Promise<void>;
  fits(drawing: Drawing): boolean;
  /** Gives the message's id. Its file is there no later than it is. */
  post(place: Place, drawing: Drawing, mayExistSince?: number): Promise<string>;
  edit(place: Place, id: string, drawing: Drawing): Promise<void>;
  /** Where replies to a message go. */
  openThread(place: Place, id: string, name: string): Promise<Place>;
  /** The address of a message. */
  linkTo(place: Place, id: string): Promise<string | undefined>;
}

export type CreatePlatform = (orders: BotOptions) => Platform;

/** A platform's answer, in the terms that delivery acts on. Any other error counts as transient. */
export class Rejection extends Error {
  /** `gone` is for a message or thread that was deleted, `file` for an upload, and `refused` for any other permanent failure. */
  readonly reason: 'busy' | 'gone' | 'file' | 'refused';
  readonly retryAfterMs: number;

  constructor(reason: Rejection['reason'], message: string, retryAfterMs = 0) {
    super(message);
    this.reason = reason;
    this.retryAfterMs = retryAfterMs;
  }
}
