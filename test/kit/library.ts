import { onTestFinished, vi } from "vitest";

/** Gives this process a repository's environment until the test ends, as the library reads its home from there. */
export function enter(repo) {
  for (const [name, value] of Object.entries(repo.env)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  return repo;
}
