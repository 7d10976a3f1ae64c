import { readlinkSync } from "node:fs";
import { orUndefined } from "../../text/errors.ts";
import type { HostProcess } from "../host-process.ts";

const STAYS_OPEN = /^(-i|--prompt-interactive(=.*)?|--(experimental-)?acp)$/s;
const ONE_PROMPT = /^(-p|--prompt(=.*)?)$/s;

/** No payload says so. Gemini CLI is headless when it is given `-p`, or its input or output is no terminal. */
export function isHeadless(host: HostProcess | undefined): boolean {
  const script = host?.words.slice(1).find((word) => !word.startsWith("-"));
  const isGemini = [host?.words[0], script].some((path = "") => /(^|\/)gemini(\.js)?$|\/gemini-cli\//.test(path));
  if (!host || !isGemini || host.words.some((word) => STAYS_OPEN.test(word))) return false;

  const streams = [0, 1].flatMap((number) => orUndefined(() => readlinkSync(`/proc/${host.pid}/fd/${number}`)) ?? []);
  return host.words.some((word) => ONE_PROMPT.test(word)) || streams.some((path) => !/^\/dev\/(pts|tty)/.test(path));
}
