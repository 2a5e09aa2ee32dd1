/** The only hosts whose players a wiki page can hold. Each address is built here, from an id alone. */
const PLAYERS: [link: RegExp, origin: string, path: string][] = [
  [
    /^https:\/\/(?:(?:www\.)?youtube\.com\/watch\?v=|youtu\.be\/)([\w-]{11})(?:[?&]|$)/,
    'https://www.youtube-nocookie.com',
    '/embed/',
  ],
  [/^https:\/\/(?:www\.)?vimeo\.com\/(\d+)(?:\?|$)/, 'https://player.vimeo.com', '/video/'],
  [/^https:\/\/(?:www\.)?loom\.com\/share\/(\w+)(?:\?|$)/, 'https://www.loom.com', '/embed/'],
];

export const EMBED_ORIGINS = PLAYERS.map(([, origin]) => origin);

export function playerFor(address: string): string | undefined {
  const [link, origin = '', path] = PLAYERS.find(([one]) => one.test(address)) ?? [];
  return link && `${origin}${path}${link.exec(address)?.[1]}`;
}
