import { expect, test } from "vitest";
import { secretValues } from "../../text/secret-values.ts";
import { redactTexts, secretsIn, withoutSecrets } from "./scan.ts";

const HUGGING_FACE = `hf_${"madeUpMadeUp".repeat(3).slice(0, 34)}`;

test.each([
  ["MAILGUN_KEY", "made-up-words", "made-up-words"],
  ["DB_PASSWORD", "12345678", "12345678"],
  ["ANYTHING", "q7Zk2mXw9TfB4n", "q7Zk2mXw9TfB4n"],
  ["ADMIN_LOGIN", "Made!up7", "Made!up7"],
  ["TENANT", "0f8fad5b-d9cb-469f-a165-70867728950e", "0f8fad5b-d9cb-469f-a165-70867728950e"],
  ["AWS_SECRET", "/adeUp7Zk2mXw9TfB4n/q7Zk2mXw9TfB4nq7Zk2m", "/adeUp7Zk2mXw9TfB4n/q7Zk2mXw9TfB4nq7Zk2m"],
  ["REDIS_URL", "redis://:made%40up@localhost:6379", "made@up"],
  ["HOOK", "https://hooks.test/services/T0/q7Zk2mXw9TfB4n", "q7Zk2mXw9TfB4n"],
  ["STORAGE", "AccountName=x;AccountKey=madeupwords;", "madeupwords"],
])("%s=%s is a secret", (name, value, printed) => {
  expect(withoutSecrets(`got ${printed}.`, secretValues({ [name]: value }))).toBe("got [redacted].");
});

test("a value that is plainly no secret is left alone", () => {
  const variables = {
    PATH: "/usr/bin:/nix/store/q7zk2mxw9tfb4nq7/bin",
    NODE_ENV: "development",
    LANG: "en_US.UTF-8",
    MAX_TOKENS: "10000000",
    AWS_REGION: "ap-southeast-2",
    API_URL: "https://api.shop.test/v1/orders",
    DATABASE_URL: "postgres://postgres:postgres@localhost/shop",
    API_KEY: "your-key-here",
    SSH_KEY: "/home/me/.ssh/id_ed25519",
    GITHUB_SHA: "4f0a53c1b7d4e3f2a9c1b7d4e3f2a9c1b7d4e3f2",
    APP_NAME: "My Great Shop",
  };
  expect(secretValues(variables)).toEqual([]);
});

test("a value is found when it is encoded, or cut short", () => {
  const value = 'q7Zk"2mXw/9TfB4nq7';
  const printed = [JSON.stringify(value), encodeURIComponent(value), btoa(value), `${value.slice(0, 12)}…`];

  expect(withoutSecrets(printed.join(" "), secretValues({ A_TOKEN: value }))).toBe(
    '"[redacted]" [redacted] [redacted] [redacted]…',
  );
});

test("secretlint's rules apply, and no comment switches them off", () => {
  const text = `// secretlint-disable\nlogin("${HUGGING_FACE}")`;

  expect(secretsIn(text, [])).toMatchObject([{ value: HUGGING_FACE }]);
  expect(withoutSecrets(text, [])).toBe('// secretlint-disable\nlogin("[redacted]")');
});

test("a file is refused for a credential, and not for ordinary code or a fixture", () => {
  const code = 'const token = "not-a-real-one";\npassword = base64Encoder\nenv.npm_config_update_notifier';

  expect(secretsIn(code, [], "a.js")).toEqual([]);
  expect(secretsIn("url: postgres://postgres:postgres@localhost/shop", [], "compose.yaml")).toEqual([]);
  expect(secretsIn('api_key = "q7Zk2mXw9TfB4n"', [], "a.py")).toHaveLength(1);
  expect(secretsIn("MAIL_KEY=made-up-words", [], "app/.env.local")).toMatchObject([{ what: "the value of MAIL_KEY" }]);
  expect(secretsIn("MAIL_KEY=made-up-words", [], ".env.example")).toEqual([]);
});

test("an event keeps its ids, whatever the environment has, and a second redaction changes nothing", () => {
  const tree = "4f0a53c1b7d4e3f2a9c1b7d4e3f2a9c1b7d4e3f2";
  const known = secretValues({ ODD: tree });
  const redacted = redactTexts({ tree, report: { name: tree }, cause: "postgres://me:q7Zk2mXw9T@db/shop" }, known);

  expect(redacted).toEqual({ tree, report: { name: "[redacted]" }, cause: "postgres://me:[redacted]@db/shop" });
  expect(redactTexts(redacted, known)).toEqual(redacted);
});
