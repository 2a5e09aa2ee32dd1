import {
  BookOpen,
  Bot,
  ChartColumn,
  Ellipsis,
  FileText,
  Folder,
  House,
  Inbox,
  LayoutGrid,
  type LucideIcon,
  MessageSquare,
  Repeat,
  Settings,
  SquareKanban,
  Telescope,
  Users,
  Waypoints,
} from 'lucide-react';
import { Fragment } from 'react';
import { Link, useLocation } from 'wouter';
import { ofType, useLive } from './data/live.ts';
import { Row, Section, View } from './parts/basics.tsx';

interface Place {
  name: string;
  href: string;
  icon: LucideIcon;
  /** Other addresses that count as this place. */
  also?: string[];
}

/** A phone's tab bar has these, and More. */
const MAIN: Place[] = [
  { name: 'Check-in', href: '/', icon: House },
  { name: 'Inbox', href: '/inbox', icon: Inbox },
  { name: 'Board', href: '/board', icon: SquareKanban, also: ['/jobs', '/new'] },
  { name: 'Chat', href: '/chat', icon: MessageSquare },
];
const GROUPS: Record<string, Place[]> = {
  Crew: [
    { name: 'Routines', href: '/routines', icon: Repeat, also: ['/new-routine'] },
    { name: 'Agents', href: '/agents', icon: Bot, also: ['/skills', '/brain'] },
    { name: 'Teams', href: '/teams', icon: Users, also: ['/workflows'] },
    { name: 'Apps', href: '/apps', icon: LayoutGrid },
  ],
  Knowledge: [
    { name: 'Research', href: '/research', icon: Telescope },
    { name: 'Wiki', href: '/wiki', icon: BookOpen },
    { name: 'Code', href: '/map', icon: Waypoints },
    { name: 'Documents', href: '/documents', icon: FileText },
    { name: 'Files', href: '/files', icon: Folder },
  ],
  Manage: [
    { name: 'Spend', href: '/spend', icon: ChartColumn },
    { name: 'Settings', href: '/settings', icon: Settings },
  ],
};
const MORE: Place = {
  name: 'More',
  href: '/more',
  icon: Ellipsis,
  also: Object.values(GROUPS).flatMap((places) => places.flatMap(({ href, also = [] }) => [href, ...also])),
};

/** A bar at the foot of a phone, and a column at the side of a desktop. */
export function Navigation() {
  const [path] = useLocation();
  const waiting = useLive('crew.glance', {}, ofType(/^decision/)).value?.inbox ?? 0;
  const isAt = (href: string) => path === href || path.startsWith(`${href}/`);
  const link = ({ name, href, icon: Icon, also = [] }: Place, className?: string) => (
    <Link key={href} href={href} className={className} aria-current={[href, ...also].some(isAt) ? 'page' : undefined}>
      <Icon />
      {name} {href === '/inbox' && waiting > 0 && <span className="count">{waiting}</span>}
    </Link>
  );
  return (
    <nav className="places" aria-label="Main">
      <Brand className="on-desktop" />
      {MAIN.map((place) => link(place))}
      {Object.entries(GROUPS).map(([group, places]) => (
        <Fragment key={group}>
          <span className="group on-desktop">{group}</span>
          {places.map((place) => link(place, 'on-desktop'))}
        </Fragment>
      ))}
      {link(MORE, 'on-phone')}
    </nav>
  );
}

export function Brand({ className = '' }: { className?: string }) {
  return (
    <span className={`brand ${className}`}>
      <img src="/icon.svg" alt="" width={24} height={24} />
      muxcrew
    </span>
  );
}

export function More() {
  return (
    <View title="More">
      {Object.entries(GROUPS).map(([group, places]) => (
        <Section key={group} title={group}>
          {places.map(({ name, href, icon }) => (
            <Row key={href} href={href} title={name} icon={icon} />
          ))}
        </Section>
      ))}
    </View>
  );
}
