import { type ComponentProps, type ReactNode, type Ref, useEffect, useRef } from 'react';
import { Link } from 'wouter';
import { duration } from '../../../lib/text/quantities.ts';
import type { Live } from '../data/live.ts';

interface ViewProps {
  title: string;
  tools?: ReactNode;
  isWide?: boolean;
  /** Its heading and tools stay in sight. */
  isPinned?: boolean;
  children: ReactNode;
}

/** A view. Its heading takes the focus, so that a screen reader says where it is now. */
export function View({ title, tools, isWide, isPinned, children }: ViewProps) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus({ preventScroll: true }), []);
  return (
    <div className={isWide ? 'view wide' : 'view'}>
      <title>{`${title} · muxcrew`}</title>
      <header className={isPinned ? 'pinned' : undefined}>
        <h1 ref={heading} className={isPinned ? 'clamp' : undefined} tabIndex={-1}>
          {title}
        </h1>
        {tools && <div className="row">{tools}</div>}
      </header>
      {children}
    </div>
  );
}

export function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Loaded<Value>({ from, children }: { from: Live<Value>; children: (value: Value) => ReactNode }) {
  const { value, fault } = from;
  if (value === undefined && !fault)
    return (
      <p className="faint" aria-busy="true">
        Loading…
      </p>
    );
  return (
    <>
      <Fault>{fault}</Fault>
      {value !== undefined && children(value)}
    </>
  );
}

interface ListProps<Item> {
  from: Live<Item[]>;
  whenEmpty?: string;
  children(item: Item): ReactNode;
}

/** The same for a list, whose items are drawn one by one. */
export function LoadedList<Item>({ from, whenEmpty, children }: ListProps<Item>) {
  const draw = (all: Item[]) => (all.length === 0 && whenEmpty ? <Empty>{whenEmpty}</Empty> : all.map(children));
  return <Loaded from={from}>{draw}</Loaded>;
}

export function bringIntoSight(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

export function Fault({ children, ref }: { children: ReactNode; ref?: Ref<HTMLParagraphElement> }) {
  return children ? (
    <p ref={ref} role="alert" className="fault">
      {children}
    </p>
  ) : null;
}

export function Empty({ children }: { children: ReactNode }) {
  return <p className="empty">{children}</p>;
}

export function Badge({ children: word }: { children: string }) {
  return <span className={`badge ${word}`}>{word}</span>;
}

export function Ago({ moment }: { moment: string }) {
  const ms = Date.now() - Date.parse(moment);
  return <time dateTime={moment}>{ms < 60_000 ? 'just now' : `${duration(ms)} ago`}</time>;
}

interface RowProps {
  href: string;
  title: string;
  badge?: string;
  children?: ReactNode;
}

/** A whole line that leads somewhere. */
export function Row({ href, title, badge, children }: RowProps) {
  return (
    <Link href={href} className="card link">
      <span className="spread">
        <strong>{title}</strong>
        {badge && <Badge>{badge}</Badge>}
      </span>
      {children && <span className="faint clamp">{children}</span>}
    </Link>
  );
}

export function Tabs({ label, tabs }: { label: string; tabs: { name: string; href: string; isShown: boolean }[] }) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map(({ name, href, isShown }) => (
        <Link key={name} href={href} replace aria-current={isShown ? 'page' : undefined}>
          {name}
        </Link>
      ))}
    </nav>
  );
}

export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl>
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

export function ButtonLink({ label, href, isPrimary }: { label: string; href: string; isPrimary?: boolean }) {
  return (
    <Link className={isPrimary ? 'button primary' : 'button'} href={href}>
      {label}
    </Link>
  );
}

/** A paragraph for each text. */
export function Notes({ texts, look }: { texts: string[]; look: 'warn' | 'bad' }) {
  return texts.map((text) => (
    <p key={text} className={look}>
      {text}
    </p>
  ));
}
