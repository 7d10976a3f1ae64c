import { defineConfig } from "vitest/config";

// Hooks that run inside a test find their home by these, if they are set.
const env = {
  XDG_CONFIG_HOME: "",
  XDG_STATE_HOME: "",
  XDG_DATA_HOME: "",
  CLAUDE_CONFIG_DIR: "",
  CLAUDE_PROJECT_DIR: "",
  CLAUDE_CODE_SESSION_ATTENDED: "",
  CLAUDE_CODE_ENTRYPOINT: "",
};
// Test files share a process, since importing the source anew for each would take a fifth of the time.
const shared = {
  env,
  isolate: false,
  unstubEnvs: true,
  restoreMocks: true,
  globalSetup: "test/kit/compile.ts",
  testTimeout: 60_000,
  expect: { requireAssertions: true },
};

const COMMANDS =
  "src/{setup/**/*,cli/checks/check,cli/knowledge/fact,evidence/findings/trials/*,evidence/used/*}.test.ts";

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { ...shared, name: "unit", include: ["src/**/*.test.ts", "test/*.test.ts"], exclude: [COMMANDS] } },
      { test: { ...shared, name: "commands", include: [COMMANDS] } },
      { test: { ...shared, name: "tasks", include: ["test/tasks/*.test.ts"] } },
      { test: { ...shared, name: "runners", include: ["test/runners/*.test.ts"] } },
      { test: { ...shared, name: "soak", include: ["test/soak/*.test.ts"] } },
      { test: { ...shared, name: "ui", include: ["test/ui/*.test.ts"] } },
      { test: { ...shared, name: "cluster", include: ["test/cluster/*.test.ts"], testTimeout: 300_000 } },
      // The OpenCode server of one file is stopped at its end, so the next file must import the kit anew.
      { test: { ...shared, name: "hosts", isolate: true, include: ["test/hosts/*.test.ts"] } },
      { test: { ...shared, name: "corpus", include: ["test/corpus/*.test.ts"], hookTimeout: 300_000 } },
      { test: { name: "install", include: ["test/install/*.test.ts"], testTimeout: 300_000, hookTimeout: 120_000 } },
    ],
  },
});
