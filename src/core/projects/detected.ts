export interface Detected {
  setup?: string;
  check?: string;
  /** For a Python project: whether muxcrew makes its `.venv`, or a manager such as Poetry does. */
  python?: 'venv' | 'managed';
}

/** The same files, as text. One that is not there is empty. */
export interface Texts {
  names: string[];
  text(path: string): Promise<string>;
}
