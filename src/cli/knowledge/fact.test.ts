import { existsSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { simulatedAgent } from "../../../test/kit/agent.ts";
import { agentFact, PAY, withFacts } from "../../../test/kit/facts.ts";
import { counting } from "../../../test/kit/project.ts";
import { HOLDSTRUE, lines } from "../../../test/kit/repository.ts";

const ON_LINE = ["--evidence", "src/pay.ts:11"];
const ids = (facts) => facts.map(({ id }) => id).sort();

describe("evidence", () => {
  test("lines keep a fact current while they only move, and a change makes it stale", () => {
    const repo = withFacts();
    const added = repo.add("payments.endpoint", "It is /v1/payment", "--evidence", "src/pay.ts:11-12");
    expect(added).toMatchObject({
      state: "current",
      creator: { kind: "person" },
      commit: repo.sh("git rev-parse HEAD").trim(),
    });

    repo.write("src/pay.ts", `// one\r\n// two\r\n${PAY.replaceAll("\n", "\r\n")}`);
    expect(repo.get("Payments.Endpoint")).toMatchObject({
      code: 0,
      fact: { id: added.id, evidence: [{ from: 13, to: 14 }] },
    });

    repo.write("src/pay.ts", PAY.replace("v1", "v2"));
    expect(repo.get("payments.endpoint")).toMatchObject({
      code: 1,
      fact: null,
      stale: [{ id: added.id }],
      conflicts: [],
    });
    expect(repo.holdstrue(["fact", "get", "payments.endpoint"]).stdout).toMatch(
      /src\/pay.ts:11-12 has changed\n.*fact verify/s,
    );
    expect(repo.holdstrue(["brief"]).stdout).not.toContain("/v1/payment");

    const again = repo.fact(["verify", added.id, "--evidence", "src/pay.ts:12"]);
    expect([again.state, again.claim, repo.stateOf(added)]).toEqual(["current", added.claim, "archived"]);
  });

  test("lines that are a whole file survive what is added around them, and a file as a whole does not", () => {
    const repo = withFacts({ files: { "one.txt": "only\n" } });
    const facts = ["one.txt:1", "one.txt"].map((place) => repo.add(place, "x", "--evidence", place));
    repo.write("one.txt", "above\nonly\nbelow\n");

    expect(facts.map((each) => repo.stateOf(each))).toEqual(["current", "stale"]);
  });

  test.each([
    "mv src/pay.ts src/billing.ts",
    "mkdir lib && git mv src/pay.ts lib && sed -i 1d lib/pay.ts && git commit -qam moved",
  ])("follows a file through %s", (command) => {
    const repo = withFacts();
    repo.add("endpoint", "v1", ...ON_LINE);
    repo.sh(command);

    expect(repo.get("endpoint").fact.evidence[0].ref).toMatch(/^(src\/billing.ts:11|lib\/pay.ts:10)$/);
  });

  test("a deleted file is not taken to live on in another that has the same line", () => {
    const repo = withFacts();
    const fact = repo.add("endpoint", "v1", ...ON_LINE);
    repo.sh("sed -n 11p src/pay.ts > src/other.ts && rm src/pay.ts");

    expect(repo.stateOf(fact)).toBe("stale");
  });

  test.each([
    "cp src/pay.ts src/orders.ts && git add -A && git commit -qm sibling && git rm -q src/pay.ts",
    "cp src/pay.ts src/copy.ts && git mv src/pay.ts src/billing.ts && sed -i s/v1/v2/ src/billing.ts",
    "mv src/pay.ts src/pay.ts.orig",
  ])("nor in a sibling or a copy: %s", (command) => {
    const repo = withFacts();
    const fact = repo.add("endpoint", "v1", ...ON_LINE);
    repo.sh(command);

    expect(repo.stateOf(fact)).toBe("stale");
  });

  test("a link that is led elsewhere has changed", () => {
    const repo = withFacts();
    repo.sh("ln -s src/pay.ts current");
    const fact = repo.add("s", "c", "--evidence", "current:1");
    repo.sh("ln -sfn README.md current");

    expect(repo.stateOf(fact)).toBe("stale");
  });

  test("a check holds while it has the same result on the present files, and verify runs it", () => {
    const repo = withFacts({ checks: { test: "node --test" } });
    expect(repo.fact(["add", "s", "c", "--evidence", "check:test"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("holdstrue check test"),
    });

    repo.check();
    const fact = repo.add("s", "c", "--evidence", "check:test", "--confidence", "0.99");
    expect(fact.state).toBe("current");
    repo.write("src/more.mjs", "");
    expect(repo.stateOf(fact)).toBe("stale");
    expect(repo.fact(["verify", fact.id])).toMatchObject({ code: 0, state: "current" });

    repo.write("src/sum.mjs", "");
    expect(repo.fact(["verify", fact.id])).toMatchObject({ code: 1, state: "stale" });
  });

  test("a probe is read again after its ttl, and its old value stays in the history", () => {
    const probes = { cached: { run: "cat ../balance", ttl: "1h" }, live: "cat ../balance" };
    const repo = withFacts({ probes });
    repo.write("../balance", "18,000\n");
    const [cached, live] = Object.keys(probes).map((name) =>
      repo.add(name, "The balance is 18,000", "--evidence", `probe:${name}`),
    );

    repo.write("../balance", "14,200\n");
    expect([repo.stateOf(cached), repo.stateOf(live)]).toEqual(["current", "stale"]);
    expect(repo.fact(["verify", cached.id]).state).toBe("stale");
    expect(repo.holdstrue(["fact", "why", cached.id]).stdout).toMatch(/gave "18,000": stale, .* "14,200"/);

    repo.sh("rm ../balance");
    expect(repo.get("live")).toMatchObject({ code: 1, fact: null, stale: [], unknown: [{ id: live.id }] });
  });

  test("a reading whose ttl has run out is not used", () => {
    const repo = withFacts({ probes: { balance: { run: "cat ../balance", ttl: "1ms" } } });
    repo.write("../balance", "18,000\n");
    const fact = repo.add("balance", "The balance is 18,000", "--evidence", "probe:balance");
    repo.write("../balance", "14,200\n");

    expect(repo.get("balance")).toMatchObject({ fact: null, stale: [{ id: fact.id, evidence: [{ was: "18,000" }] }] });
  });

  test("a probe that has been edited does not run until it is trusted", () => {
    const repo = withFacts({ probes: { state: "echo up" } });
    const fact = repo.add("s", "c", "--evidence", "probe:state");
    repo.write(repo.CONFIG_FILE, JSON.stringify({ probes: { state: `${counting("edited")}; echo up` } }));

    expect([repo.stateOf(fact), repo.runs()]).toEqual(["unknown", []]);
  });

  test("a spec holds until its version changes, and a commit while it is in the history", () => {
    const repo = withFacts({ files: { "api.yaml": "openapi: 3.1.0\ninfo:\n  version: '1.4'\n" } });
    repo.sh("git commit -qm second --allow-empty");
    const facts = ["spec:api.yaml", "commit:HEAD"].map((reference) =>
      repo.add(reference, "c", "--evidence", reference),
    );
    repo.sh("echo 'paths: {}' >> api.yaml && git commit -qam third");
    expect(facts.map((each) => repo.stateOf(each))).toEqual(["current", "current"]);

    repo.sh("git reset -q HEAD~2 && sed -i s/1.4/2.0/ api.yaml");
    expect(facts.map((each) => repo.stateOf(each))).toEqual(["stale", "stale"]);
  });

  test("with none, a fact is temporary and lapses", async () => {
    expect(withFacts().add("s", "a guess").state).toBe("temporary");

    const repo = withFacts({ facts: { lapse: "1ms" } });
    repo.add("s", "a guess");
    expect(repo.get("s").fact).toBeNull();
    expect([repo.fact(["list"]).facts, repo.fact(["list", "--all"]).facts]).toMatchObject([
      [],
      [{ state: "archived" }],
    ]);
  });

  test.each([
    ["probe:touch ../ran", "no probe"],
    ["check:touch ../ran", "no check"],
    ["cmd:touch ../ran", "no file"],
    ["../outside.txt:1", "outside the repository"],
    ["link.txt:1", "outside the repository"],
    [".git/config:1", "outside the repository"],
    ["src/pay.ts:20-99", "has lines 1-22"],
  ])("%s is refused, and nothing runs or is kept", (reference, cause) => {
    const repo = withFacts({ probes: { ok: counting("probe") } });
    repo.write("../outside.txt", "private\n");
    symlinkSync(repo.path("../outside.txt"), repo.path("link.txt"));

    expect(repo.fact(["add", "s", "c", "--evidence", "probe:ok", "--evidence", reference])).toEqual({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
    expect([existsSync(repo.path("../ran")), repo.runs(), repo.fact(["list"]).facts]).toEqual([false, [], []]);
  });

  test("of an ignored file only hashes are kept, and a credential is refused", () => {
    const repo = withFacts({ files: { ".gitignore": "local.txt\n" } });
    repo.write("local.txt", "a private line\n");

    expect(repo.add("s", "c", "--evidence", "local.txt:1").state).toBe("current");
    expect(repo.fact(["add", "s", `The token is ghp_${"a1B2".repeat(9)}`]).code).toBe(2);
    expect(repo.run("grep", ["-rlE", "private line|ghp_", repo.store]).stdout).toBe("");
  });
});

describe("links", () => {
  test("an override replaces a fact, says who did so, and makes what depends on that stale", () => {
    const repo = withFacts({ files: { "src/v2.ts": 'export const ENDPOINT = "/v2/payment";\n' } });
    const first = repo.add("endpoint", "/v1/payment", ...ON_LINE);
    const third = repo.add("client", "It posts to the endpoint", "--depends-on", first.id);
    const second = repo.add("endpoint", "/v2/payment", "--evidence", "src/v2.ts:1", "--overrides", first.id);

    const answer = repo.get("endpoint");
    expect(answer).toMatchObject({ code: 0, fact: { id: second.id }, stale: [], conflicts: [] });
    expect(answer.fact.provenance).toMatch(new RegExp(`test overrode ${first.id} with it on \\d{4}-`));
    expect(JSON.stringify(answer)).not.toContain("/v1/payment");
    expect(repo.get("client")).toMatchObject({
      fact: null,
      stale: [{ id: third.id, reason: expect.stringContaining("overridden") }],
    });

    repo.sh("git worktree add -q ../old && rm ../old/src/v2.ts");
    expect([first, second, third].map((each) => repo.stateOf(each, { cwd: repo.path("../old") }))).toEqual([
      "current",
      "stale",
      "current",
    ]);
  });

  test("two values for one subject conflict, as does a guess that overrides a verified fact until it is validated", () => {
    const repo = withFacts();
    const [one, other] = ["3", "5"].map((claim) => repo.add("retries", claim, ...ON_LINE));
    expect(other.conflicts).toEqual([one.id]);
    expect(repo.get("retries")).toMatchObject({ code: 1, fact: null });
    expect(ids(repo.get("retries").conflicts)).toEqual(ids([one, other]));

    const known = repo.add("endpoint", "/v1", ...ON_LINE);
    repo.fact(["validate", known.id]);
    const guess = repo.add("endpoint.new", "/v3", "--overrides", known.id);
    for (const subject of ["endpoint", "endpoint.new"])
      expect(ids(repo.get(subject).conflicts)).toEqual(ids([known, guess]));
    expect(repo.get("endpoint", "--verified").fact.id).toBe(known.id);

    repo.fact(["validate", guess.id]);
    expect(repo.stateOf(known)).toBe("archived");
  });

  test("an answer has the best fact with its refinements and context, within the window", () => {
    const repo = withFacts();
    const [weak, best] = ["0.6", "0.9"].map((confidence) =>
      repo.add("retries", "It retries", ...ON_LINE, "--confidence", confidence),
    );
    const detail = repo.add("retries", "Only on a time-out", ...ON_LINE, "--refines", weak.id);
    const context = repo.add("provider", "The provider limits the rate", "--evidence", "person");
    repo.fact(["link", context.id, "contextualizes", best.id]);

    expect(repo.get("retries", "--since", "1d")).toMatchObject({
      fact: { id: best.id },
      refinements: [{ id: detail.id }],
      context: [{ id: context.id }],
    });
    expect(repo.get("retries", "--until", "2020-01-01").fact).toBeNull();
    expect(repo.get("retries", "--verified").code).toBe(1);
    repo.fact(["validate", weak.id]);
    expect(repo.get("retries").fact.id).toBe(weak.id);
  });

  test("a claim that is recorded again keeps its conditions and what it depends on", () => {
    const repo = withFacts();
    const base = repo.add("base", "b", "--evidence", "README.md:1");
    const fact = repo.add("retry", "Retry is safe", ...ON_LINE, "--depends-on", base.id);
    const condition = repo.add("retry", "only if idempotent", "--evidence", "person", "--refines", fact.id);
    const deeper = repo.add("retry", "as GET is", "--evidence", "person", "--refines", condition.id);
    const renew = () => repo.fact(["verify", fact.id, "--evidence", "src/pay.ts:12"]);
    expect(renew().stderr).toContain("still holds");

    repo.write("src/pay.ts", PAY.replace("v1", "v2"));
    expect(repo.get("retry")).toMatchObject({ conflicts: [], withheld: [fact.id] });
    const renewed = renew();
    expect(ids(repo.get("retry").refinements)).toEqual(ids([condition, deeper]));
    expect(renew().stderr).toContain("overridden");

    repo.write("README.md", "changed");
    expect(repo.stateOf(renewed)).toBe("stale");
  });

  test("an old fact that holds again comes with a word of its stale override", () => {
    const repo = withFacts();
    const old = repo.add("endpoint", "v0", "--evidence", "README.md:1");
    const newer = repo.add("endpoint", "v1", ...ON_LINE, "--overrides", old.id);
    repo.write("src/pay.ts", "");

    for (const command of [["fact", "get", "endpoint"], ["brief"]])
      expect(repo.holdstrue(command).stdout).toContain(`Mind that ${newer.id}`);
  });

  test("an agent cannot make a verified fact subordinate to a guess", () => {
    const repo = withFacts();
    const [known, guess] = [repo.add("s", "v1", ...ON_LINE), repo.add("s", "v9")];
    repo.fact(["validate", known.id]);

    expect(repo.fact(["link", known.id, "refines", guess.id], { env: { CLAUDECODE: "1" } }).stderr).toContain(
      "only a person",
    );
    expect(repo.fact(["validate", known.id, "--confidence", "0"])).toMatchObject({ code: 1, state: "current" });
  });

  test("cycles and unknown facts are refused, and a fact whose link is refused is not recorded", () => {
    const repo = withFacts();
    const a = repo.add("a", "a").id;
    const b = repo.add("b", "b", "--depends-on", a).id;
    const c = repo.add("c", "c", "--evidence", `fact:${b}`).id;
    const refused = (...args) => repo.fact(args).stderr;

    expect(refused("link", a, "refines", c)).toContain("cycle");
    expect(refused("link", a, "depends-on", a)).toContain("itself");
    expect(refused("add", "d", "d", "--depends-on", c, "--overrides", a)).toContain("cycle");
    expect(refused("link", a, "likes", b)).toContain("must be one of");
    expect(refused("add", "d", "d", "--overrides", "nothing")).toContain("no fact with the id");
    expect(repo.fact(["list"]).facts).toHaveLength(3);
  });
});

describe("validation", () => {
  test("an agent's own word verifies nothing, and another agent's does if both are confident", () => {
    const repo = withFacts({ checks: { test: "exit 0" } });
    repo.check();
    const [author, other] = [simulatedAgent(repo), simulatedAgent(repo)];
    const own = agentFact(author, "add sure 'It works' --evidence check:test --confidence 0.95");
    const second = agentFact(author, "add likely 'It is v1' --evidence src/pay.ts:11 --confidence 0.85");
    expect(own.creator).toEqual({ kind: "agent", host: "claude", session: author.session, agent: "" });

    expect(agentFact(author, `validate ${own.id} --confidence 1`)).toMatchObject({
      state: "current",
      refusal: expect.stringContaining("its own"),
    });
    expect(agentFact(other, `validate ${second.id} --confidence 0.75`)).toMatchObject({
      state: "current",
      refusal: expect.stringContaining("above 0.8"),
    });
    expect(agentFact(other, `validate "$(echo ${second.id})" --confidence 0.85`).state).toBe("verified");

    repo.write("src/pay.ts", "");
    expect(repo.fact(["validate", second.id])).toMatchObject({ code: 1, state: "stale" });
  });

  test("the actor is the one whose call a hook saw, whatever the caller says", () => {
    const repo = withFacts();
    const [author, other] = [simulatedAgent(repo), simulatedAgent(repo)];
    const { id } = agentFact(author, "add s c --evidence src/pay.ts:11");
    const validate = (environment) => author.shell(`${environment} node ${HOLDSTRUE} fact validate ${id}`).output;

    expect(validate("")).toContain("its own");
    expect(validate(`CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=${other.session}`)).toContain("cannot be identified");
    expect(repo.fact(["validate", id], { env: { CODEX_THREAD_ID: "1" } })).toMatchObject({ code: 1, state: "current" });
    expect(author.shell(`node ${HOLDSTRUE} fact add s c --evidence person`).output).toContain("Only a person");
    expect(repo.fact(["validate", id])).toMatchObject({ code: 0, state: "verified" });
  });

  test.each([
    "CLAUDECODE=1 $H exec --session reviewer -- $H fact validate $ID",
    "$H fact validate $ID; $H fact validate $ID",
    "echo $ID | xargs $H fact validate",
    "echo '$H fact validate $ID' > ../v.sh; CLAUDECODE=1 sh ../v.sh",
  ])("an agent does not verify its own fact by %s", (template) => {
    const repo = withFacts();
    const author = simulatedAgent(repo);
    const { id } = agentFact(author, "add s c --evidence src/pay.ts:11");
    author.spawn().hook("PreToolUse", {
      tool_name: "Bash",
      tool_input: { command: "holdstrue fact validate another" },
      tool_use_id: "open",
    });
    repo.sh(`ln -s ${HOLDSTRUE} ../holdstrue`);

    expect(author.shell(template.replaceAll("$H", "../holdstrue").replaceAll("$ID", id)).output).toContain(
      "does not verify it",
    );
    expect(repo.stateOf({ id })).toBe("current");
  });

  test("a link that says `validates` verifies nothing, and the threshold can be set", () => {
    const repo = withFacts({ facts: { threshold: 0.95 } });
    const fact = agentFact(simulatedAgent(repo), "add s c --evidence src/pay.ts:11");
    repo.fact(["link", repo.add("other", "c", ...ON_LINE).id, "validates", fact.id]);

    expect(agentFact(simulatedAgent(repo), `validate ${fact.id} --confidence 1`).state).toBe("current");
  });
});

describe("import", () => {
  const FILE = lines(100);
  const places = Array.from({ length: 10 }, (_, index) => index * 10 + 5);

  test("says which of ten review comments are untouched, and takes each in once", () => {
    const repo = withFacts({ files: { "a.ts": FILE } });
    const original_commit_id = repo.sh("git rev-parse HEAD").trim();
    const comments = places.map((line, id) => ({
      id,
      path: "a.ts",
      line,
      original_line: line,
      original_commit_id,
      side: "RIGHT",
      body: `Rename value${line}`,
      user: { login: "reviewer" },
    }));
    repo.write("../review.json", JSON.stringify(comments));
    repo.sh("sed -i '5s/value/x/; 15s/value/x/; 1i // header' a.ts");
    expect(repo.fact(["import", "../review.json"])).toMatchObject({ added: 10, skipped: [] });

    repo.sh("sed -i '26s/value/x/; 96d' a.ts");
    expect(repo.fact(["import", "../review.json"])).toMatchObject({ added: 0, known: 10 });
    expect(
      repo
        .fact(["list", "--state", "stale"])
        .facts.map(({ claim }) => claim)
        .sort(),
    ).toEqual([15, 25, 5, 95].map((line) => `Rename value${line}`));
    expect(repo.holdstrue(["fact", "list"]).stdout).toContain("10 review findings: 6 untouched, 4 changed since.");
  });

  test("goes by the quoted lines where git lacks the commit", () => {
    const repo = withFacts({ files: { "a.ts": FILE } });
    const comment = (id, text) => ({
      id,
      path: "a.ts",
      original_line: 2,
      original_commit_id: "1".repeat(40),
      body: `${id}`,
      diff_hunk: `@@ -1,1 +1,2 @@\n first\n+${text}`,
    });
    repo.write(
      "../review.json",
      JSON.stringify([comment(1, "const value40 = compute(40);"), comment(2, "gone since")]),
    );

    expect(repo.fact(["import", "../review.json"]).facts).toMatchObject([
      { state: "current", evidence: [{ from: 40 }] },
      { state: "stale" },
    ]);
  });

  test("names what it cannot place, and reads nothing outside the repository", () => {
    const repo = withFacts();
    const input = "src/pay.ts:11: Use v2\n../outside.txt:1: x\nnone.ts:1: y\nsrc/pay.ts:99: z\n";
    const { added, skipped } = repo.fact(["import", "-"], { input });

    expect([added, ...skipped.map(({ reason }) => reason)]).toEqual([
      1,
      expect.stringContaining("outside"),
      "there is no such file",
      "the file has only 22 lines",
    ]);
    expect(repo.fact(["import", "missing.json"])).toEqual({
      code: 2,
      stderr: "holdstrue: missing.json: there is no such file.\n",
    });
  });
});

test("a damaged store is named, and left as it is", () => {
  const repo = withFacts();
  repo.write(".git/holdstrue/data.db", lines(100));

  expect(repo.fact(["add", "s", "c"])).toEqual({ code: 2, stderr: expect.stringContaining("data.db") });
  expect(simulatedAgent(repo).read("src/pay.ts").output).toContain("ENDPOINT");
  expect(repo.read(".git/holdstrue/data.db")).toBe(lines(100));
});
