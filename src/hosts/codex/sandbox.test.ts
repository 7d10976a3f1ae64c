import { expect, test, vi } from "vitest";
import { canReproduce, hasUnseenSetting, mayWrite } from "./sandbox.ts";

const special = (kind, access = "write") => ({ path: { type: "special", value: { kind } }, access });
const folder = (path, access = "write") => ({ path: { type: "path", path }, access });
const turnWith = (entries, profile = {}) => ({
  permission_profile: {
    type: "managed",
    file_system: { type: "restricted", entries },
    network: "restricted",
    ...profile,
  },
});
const NAMED = { active_permission_profile: { id: "mine" } };

test.for([
  ["the default", turnWith([]), true],
  ["with the network", turnWith([], { network: "enabled" }), true],
  ["a named profile", { ...turnWith([]), ...NAMED }, true],
  ["a named profile with the network", { ...turnWith([], { network: "enabled" }), ...NAMED }, false],
  ["a sandbox around Codex", turnWith([], { type: "external" }), false],
  ["no limit on files", turnWith([], { file_system: { type: "unrestricted" } }), false],
  ["a turn that is not known", {}, false],
])("a policy can be reproduced: %s", ([, turn, expected]) => {
  expect(canReproduce(turn)).toBe(expected);
});

test.for([
  [special("root", "read"), "/opt/codex", false],
  [folder("/project"), "/project-tools/codex", false],
  [folder("/project"), "/project/node_modules/codex", true],
  [special("tmpdir"), "/scratch/codex", true],
  [special("root"), "/opt/codex", true],
  [special("a new kind"), "/opt/codex", true],
])("with %j, the agent may write %s: %s", ([entry, path, expected]) => {
  vi.stubEnv("TMPDIR", "/scratch");
  expect(mayWrite(turnWith([entry]), path)).toBe(expected);
});

test.for([
  ["codex -s workspace-write -c model=gpt", false],
  ["codex -p strict", true],
  ["codex -c shell_environment_policy.inherit=core", true],
  ["codex -c default_permissions=mine", true],
  ["codex mend the permissions", false],
  ["codex --enable network_proxy", true],
  ['codex -c projects={"/work"={trust_level="trusted"}}', true],
  ['codex --config=project_root_markers=[".hg"]', true],
  ["codex -c profile=strict", true],
  ["codex -C /projects/a=b", false],
  ["codex exec --ignore-user-config", true],
])("`%s` has a setting that `codex sandbox` would miss: %s", ([command, expected]) => {
  expect(hasUnseenSetting(command.split(" "))).toBe(expected);
});
