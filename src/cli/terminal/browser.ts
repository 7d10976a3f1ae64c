import { spawn } from "node:child_process";
import { findProgram } from "../../workspace/programs.ts";

/** Asks the desktop to open a page. Where there is none, the address that was printed is enough. */
export function openInBrowser(url: string): void {
  const { DISPLAY, WAYLAND_DISPLAY, BROWSER } = process.env;
  // With no display, xdg-open would start a text browser in this terminal.
  const openers =
    process.platform === "darwin" ? ["open"] : DISPLAY || WAYLAND_DISPLAY ? ["wslview", "xdg-open"] : ["wslview"];
  const opener = BROWSER?.split(":")[0] || openers.find((name) => findProgram(name));
  if (!opener) return;

  const child = spawn(opener, [url], { stdio: "ignore", detached: true });
  child.on("error", () => undefined).unref();
}
