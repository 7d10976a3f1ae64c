/** The letter that starts a file's hash. One that is `unread` has a digest of its stamp in the place of an id. */
export const KINDS = {
  file: "f",
  executable: "x",
  link: "l",
  submodule: "s",
  unread: "?",
  unreadExecutable: "!",
} as const;

const MODES = [
  [KINDS.file, "100644"],
  [KINDS.executable, "100755"],
  [KINDS.link, "120000"],
  [KINDS.submodule, "160000"],
] as const;

/** The hash of an entry of git's. It is empty for the mode of no file. */
export function hashOfEntry(mode: string, id: string): string {
  if (mode === "000000") return "";
  return (MODES.find(([, each]) => each === mode)?.[0] ?? KINDS.file) + id;
}

export function modeOf(hash: string): string {
  return MODES.find(([kind]) => hash.startsWith(kind))?.[1] ?? "000000";
}

/** Whether it is a regular file whose content has been read. */
export function isPlainFile(hash: string): boolean {
  return hash.startsWith(KINDS.file) || hash.startsWith(KINDS.executable);
}

export function isUnread(hash: string): boolean {
  return hash.startsWith(KINDS.unread) || hash.startsWith(KINDS.unreadExecutable);
}

export function isExecutable(hash: string): boolean {
  return hash.startsWith(KINDS.executable) || hash.startsWith(KINDS.unreadExecutable);
}
