/** The files that a check rests on, in a form that can be stored, and tested with no library. */
export interface Coverage {
  /** Sources of regular expressions. With no `included`, every file is. */
  readonly included?: string;
  readonly excluded?: string;
  /** The scripts and tool configs behind its command, which count whatever its inputs are. */
  readonly behind: readonly string[];
}

/** A check's own definition is part of its receipts, and plan pages are made from them. */
const OURS = /^\.holdstrue\/(plans\/|inbox\/|config\.(local\.yaml|yaml|schema\.json)$|\.gitignore$)/;

export function coveredBy({ included, excluded, behind }: Coverage): (path: string) => boolean {
  const [inside, outside] = [included, excluded].map((source) => (source ? new RegExp(source, "s") : undefined));
  return (path) =>
    behind.includes(path) || (!OURS.test(path) && (!inside || inside.test(path)) && !outside?.test(path));
}
