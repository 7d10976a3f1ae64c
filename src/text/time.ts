export function formatDuration(milliseconds: number): string {
  const seconds = milliseconds / 1000;
  if (seconds < 100) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  return `${Math.round(seconds / 60)} min`;
}

export function ago(time: number, now = Date.now()): string {
  const seconds = Math.max(0, Math.round((now - time) / 1000));
  if (seconds < 120) return `${seconds} s ago`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min ago`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h ago` : `${Math.round(seconds / 86_400)} days ago`;
}

export const iso = (time: number) => new Date(time).toISOString();

/** For a person, who may read it on another machine than the one that wrote it. */
export const formatTime = (time: number) => `${iso(time).slice(0, 19).replace("T", " ")} UTC`;

/** The time allowed for a command, as against a hook. A person can wait, and can interrupt. */
export const NO_HURRY_MS = 7 * 24 * 60 * 60 * 1000;
