import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { shellQuote } from "../../src/shell/quote.ts";
import { isRunning } from "../kit/project.ts";

const WAIT = { timeout: 20_000, interval: 20 };

/** Runs a program in a tmux server of its own, which ends with the test. The window is tall, so that nothing scrolls away. */
export function openTerminal(repo, words) {
  const socket = join(mkdtempSync(join(repo.base, "tmux-")), "socket");
  function tmux(...args) {
    const { status, stdout, stderr } = repo.run("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...args]);
    if (status !== 0) throw new Error(`tmux ${args[0]}: ${stderr}`);
    return stdout;
  }

  const command = `exec ${words.map(shellQuote).join(" ")}`;
  const pid = Number(tmux("new-session", "-d", "-x", "100", "-y", "120", "-P", "-F", "#{pane_pid}", command));
  onTestFinished(async () => {
    // With its only program, the server ends too.
    if (isRunning(pid)) process.kill(-pid, "SIGKILL");
    await expect.poll(() => isRunning(pid), WAIT).toBe(false);
  });

  const terminal = {
    pid,
    /** Copies all that the program writes from now on into a file, with its control codes. */
    record: (path) => tmux("pipe-pane", `cat > ${shellQuote(path)}`),
    /** What the person sees, as one line: a host wraps its text, and indents or frames each row. */
    screen: () => tmux("capture-pane", "-p").replace(/[\s│]+/g, " "),
    /** Waits until the screen has this text or pattern, and returns the screen. */
    async shows(text) {
      await expect.poll(terminal.screen, WAIT).toMatch(text);
      return terminal.screen();
    },
    hides: (text) => expect.poll(terminal.screen, WAIT).not.toMatch(text),
    /** Keys by tmux's names for them. */
    press: (...keys) => tmux("send-keys", ...keys),
    /** Presses the key until `question` is gone, since a dialog that has only just opened takes none. */
    answer(question, key) {
      const screenAtPress = () => {
        const screen = terminal.screen();
        if (screen.includes(question)) terminal.press(key);
        return screen;
      };
      return expect.poll(screenAtPress, { ...WAIT, interval: 250 }).not.toContain(question);
    },
    /** Pasted, since a host takes an Enter that follows fast typing for a part of the text. */
    async enter(text) {
      const count = () => terminal.screen().split(text).length;
      const earlier = count();
      tmux("set-buffer", "--", text);
      tmux("paste-buffer", "-p");
      await expect.poll(count, WAIT).toBeGreaterThan(earlier);
      terminal.press("Enter");
    },
  };
  return terminal;
}
