import { ChevronLeft, CircleAlert, type LucideIcon, Plus, TriangleAlert } from 'lucide-react';
import { type ComponentProps, type ReactNode, type Ref, useEffect, useRef } from 'react';
import { Link } from 'wouter';
import { duration } from '../../../lib/text/quantities.ts';
import type { Live } from '../data/live.ts';
import { capitalized, wordFor } from '../data/words.ts';
import { lookOf, type Tone } from './status.tsx';

interface ViewProps {
  title: string;
  tools?: ReactNode;
  /** The list that it is one of. */
  parent?: { name: string; href: string };
  /** It takes the whole window. */
  isWide?: boolean;
  /** Its heading and tools stay in sight. */
  isPinned?: boolean;
  className?: string;
  children: ReactNode;
}

/** A view. Its heading takes the focus, so that a screen reader says where it is now. */
export function View({ title, tools, parent, isWide, isPinned, className = '', children }: ViewProps) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus({ preventScroll: true }), []);
  return (
    <div className={`view ${isWide ? 'wide' : ''} ${className}`}>
      <title>{`${title} · muxcrew`}</title>
      <header className={isPinned ? 'pinned' : undefined}>
        {parent && (
          <Link href={parent.href} className="button quiet back" aria-label={`Back to ${parent.name}`}>
            <ChevronLeft />
          </Link>
        )}
        <h1 ref={heading} className={isPinned ? 'clamp' : undefined} tabIndex={-1}>
          {title}
        </h1>
        {tools && <div className="row">{tools}</div>}
      </header>
      {children}
    </div>
  );
}

export function Section({ title, count, children }: { title: string; count?: number; children: ReactNode }) {
  return (
    <section aria-label={title}>
      <h2>
        {title} {count ? <span className="count">{count}</span> : null}
      </h2>
      {children}
    </section>
  );
}

export function Loading() {
  return (
    <div className="skeleton" aria-busy="true">
      <span className="unseen">Loading…</span>
      <i />
      <i />
      <i />
    </div>
  );
}

export function Loaded<Value>({ from, children }: { from: Live<Value>; children: (value: Value) => ReactNode }) {
  const { value, fault } = from;
  if (value === undefined) return fault ? <NotLoaded fault={fault} /> : <Loading />;
  return (
    <>
      <Fault>{fault}</Fault>
      {children(value)}
    </>
  );
}

export function NotLoaded({ fault, children }: { fault: string; children?: ReactNode }) {
  return (
    <div className="empty" data-tone="bad">
      <CircleAlert />
      <strong>This did not load</strong>
      <p role="alert">{fault}</p>
      {children}
    </div>
  );
}

interface ListProps<Item> {
  from: Live<Item[]>;
  whenEmpty?: ReactNode;
  children(item: Item): ReactNode;
}

/** The same for a list, whose items are drawn one by one. */
export function LoadedList<Item>({ from, whenEmpty, children }: ListProps<Item>) {
  const empty = typeof whenEmpty === 'string' ? <Empty>{whenEmpty}</Empty> : whenEmpty;
  const draw = (all: Item[]) => (all.length === 0 ? empty : all.map(children));
  return <Loaded from={from}>{draw}</Loaded>;
}

export function bringIntoSight(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

export function Fault({ children, ref }: { children: ReactNode; ref?: Ref<HTMLParagraphElement> }) {
  return children ? (
    <p ref={ref} role="alert" className="fault">
      <CircleAlert />
      <span>{children}</span>
    </p>
  ) : null;
}

/** What a view says when it has nothing to list. `children` tell how to get something. */
export function Empty({ icon: Icon, title, children }: { icon?: LucideIcon; title?: string; children: ReactNode }) {
  return (
    <div className="empty">
      {Icon && <Icon />}
      {title && <strong>{title}</strong>}
      <p>{children}</p>
    </div>
  );
}

/** A state or a kind, given by its key. */
export function Badge({ children: key, hasIcon = true }: { children: string; hasIcon?: boolean }) {
  const { tone, Icon } = lookOf(key);
  return (
    <span className={`badge ${key}`} data-tone={tone}>
      {hasIcon && <Icon />}
      {wordFor(key)}
    </span>
  );
}

export function Ago({ moment }: { moment: string }) {
  const ms = Date.now() - Date.parse(moment);
  return <time dateTime={moment}>{ms < 60_000 ? 'just now' : `${duration(ms)} ago`}</time>;
}

interface RowProps {
  href: string;
  title: string;
  badge?: string;
  /** In place of the badge's own. */
  icon?: LucideIcon;
  /** A line of facts, under `children`. */
  facts?: ReactNode;
  children?: ReactNode;
}

/** A whole line that leads somewhere. */
export function Row({ href, title, badge, icon, facts, children }: RowProps) {
  const look = badge ? lookOf(badge) : undefined;
  const Icon = icon ?? look?.Icon;
  return (
    <Link href={href} className="card item link" data-tone={look?.tone}>
      {Icon && <Icon />}
      <div>
        <span className="spread">
          <strong className="clamp">{title}</strong>
          {badge && <Badge hasIcon={false}>{badge}</Badge>}
        </span>
        {children && <span className={facts ? 'clamp' : 'faint clamp'}>{children}</span>}
        {facts && <span className="faint">{facts}</span>}
      </div>
    </Link>
  );
}

/** A row of tabs can be wider than a phone. */
function showTab(tab: HTMLElement | null): void {
  tab?.parentElement?.scrollTo({ left: tab.offsetLeft - tab.offsetWidth });
}

export function Tabs({ label, tabs }: { label: string; tabs: { name: string; href: string; isShown: boolean }[] }) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map(({ name, href, isShown }) => (
        <Link
          key={name}
          href={href}
          ref={isShown ? showTab : undefined}
          replace
          aria-current={isShown ? 'page' : undefined}
        >
          {capitalized(name)}
        </Link>
      ))}
    </nav>
  );
}

/** One fact, after an icon. */
export function Fact({ icon: Icon, tone, children }: { icon: LucideIcon; tone?: Tone; children: ReactNode }) {
  return (
    <span className="fact" data-tone={tone}>
      <Icon />
      <span>{children}</span>
    </span>
  );
}

export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="card facts">
      {Object.entries(facts).flatMap(([name, value]) =>
        value ? (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ) : (
          []
        ),
      )}
    </dl>
  );
}

/** A button that does not submit its form. */
export const Button = (props: ComponentProps<'button'>) => <button type="button" {...props} />;

export function ButtonLink({ label, href, icon: Icon }: { label: string; href: string; icon?: LucideIcon }) {
  return (
    <Link className="button" href={href}>
      {Icon && <Icon />}
      {label}
    </Link>
  );
}

/** A list's first action. */
export function CreateLink({ label, href }: { label: string; href: string }) {
  return (
    <Link className="button primary create" href={href}>
      <Plus />
      {label}
    </Link>
  );
}

/** A box for each text. */
export function Notes({ texts, look }: { texts: string[]; look: 'warn' | 'bad' }) {
  return texts.map((text) => (
    <p key={text} className="callout" data-tone={look}>
      <TriangleAlert />
      <span>{text}</span>
    </p>
  ));
}
