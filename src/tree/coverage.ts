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

/** In doubt a file is covered: `included` matches in any case of its letters, which a Mac does not tell apart. */
export function coveredBy({ included, excluded, behind }: Coverage): (path: string) => boolean {
  const inside = included ? new RegExp(included, "si") : undefined;
  const outside = excluded ? new RegExp(excluded, "s") : undefined;
  return (path) => {
    if (behind.includes(path)) return true;

    const name = path.normalize();
    return !OURS.test(name) && (!inside || inside.test(name)) && !outside?.test(name);
  };
}
