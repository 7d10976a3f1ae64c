/** What a person asked for. */
export interface Request {
  /** One line. */
  readonly title: string;
  /** Markdown, as written. Never empty. */
  readonly goal: string;
  /** Each list has one entry for each item as written, without its bullet or checkbox. */
  readonly files: readonly string[];
  readonly constraints: readonly string[];
  readonly beforeImplementation: readonly string[];
  readonly criteria: readonly Criterion[];
  readonly beforeCompletion: readonly string[];
  /** Patterns for the only files that may change. With none, any may. */
  readonly scope: readonly string[];
  /** The sections that have no meaning to us, in order. */
  readonly sections: readonly { readonly heading: string; readonly body: string }[];
}

export interface Criterion {
  /** `c1`, `c2` and so on. */
  readonly id: string;
  readonly text: string;
  /** The checks that prove it. With none, an auditor must. */
  readonly checks: readonly string[];
}
