/** For commits that never land, and for a person whom git does not know. */
export const STAND_IN_IDENTITY = {
  GIT_AUTHOR_NAME: 'muxcrew',
  GIT_AUTHOR_EMAIL: 'muxcrew@localhost',
  GIT_COMMITTER_NAME: 'muxcrew',
  GIT_COMMITTER_EMAIL: 'muxcrew@localhost',
};
