// Prints a row for each edit, and a project's figures against their targets.

const BUDGET_MS = 30_000;
/** A stop that starts no check still starts Node, and looks at the files. */
const NO_WAIT_MS = 1000;

export const seconds = (milliseconds) => `${(milliseconds / 1000).toFixed(2)} s`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(values.length - 1) >> 1] + sorted[values.length >> 1]) / 2;
}

const isHit = ({ isSentBack, failed, milliseconds }) => isSentBack && failed.length > 0 && milliseconds <= BUDGET_MS;

/** A miss costs its stop, and then the background run or the whole suite, whichever took longer. */
const waitOf = (turn, suiteTime) => turn.milliseconds + (isHit(turn) ? 0 : Math.max(turn.background ?? 0, suiteTime));

function describeTurn({ milliseconds, isSentBack, failed, background, left }) {
  return [
    `${isSentBack ? `sent back (${failed.join(", ") || "no failure"})` : "let stop"} in ${seconds(milliseconds)}`,
    background !== undefined && `found in the background after ${seconds(background)}`,
    left > 0 && `${left} processes left`,
  ];
}

export function printRow({ path, line, name, kind }, { verdict, peers = [], turn, first }, isVerbose) {
  const results = [
    ...peers.map((peer) => `${peer.name} ${peer.outcome} in ${seconds(peer.milliseconds)}`),
    ...(turn ? describeTurn(turn) : []),
    first && `at a first stop ${describeTurn(first)[0]}`,
  ];
  const edit = name ? `${path}:${line} ${name}, ${kind}` : path;
  console.log(`${verdict.padEnd(16)} ${edit}: ${results.filter(Boolean).join("; ")}`);
  if (isVerbose && turn?.text) console.log(turn.text.replace(/^/gm, "    | "));
}

/** A figure that could not be measured is a miss. */
function printFigure(name, value, target, isMet) {
  const isMissed = target !== undefined && !isMet;
  if (isMissed) process.exitCode = 1;
  console.log(`${name.padEnd(46)} ${value.padEnd(46)} ${target ?? ""}${isMissed ? "  MISSED" : ""}`.trimEnd());
}

/** Each peer is held against holdstrue on the faults that it applies to. A peer's miss costs it nothing more. */
function printPeers(caught, suiteTime) {
  const names = new Set(caught.flatMap(({ peers }) => peers.map(({ name }) => name)));
  if (names.size === 0) printFigure("Mean wait / a peer's", "no peer applies");

  for (const name of names) {
    const pairs = caught.flatMap(({ peers, turn }) =>
      peers.filter((peer) => peer.name === name).map((peer) => ({ peer, turn })),
    );
    const ours = mean(pairs.map(({ turn }) => waitOf(turn, suiteTime)));
    const theirs = mean(pairs.map(({ peer }) => peer.milliseconds));
    const found = pairs.filter(({ peer }) => peer.outcome === "failed").length;
    const value = `${(ours / theirs).toFixed(2)} (${seconds(ours)} / ${seconds(theirs)}; it found ${found} of ${pairs.length})`;
    printFigure(`Mean wait / that of ${name}`, value, "at most 0.5", ours <= theirs / 2);
  }
}

function printFaults(caught, suiteTime) {
  const turns = caught.map(({ turn }) => turn);
  const misses = turns.filter((turn) => !isHit(turn));
  const share = 1 - misses.length / turns.length;
  const hits = `${turns.length - misses.length} of ${turns.length}`;
  printFigure(
    "Faults that send the agent back in the budget",
    `${share.toFixed(2)} (${hits})`,
    "at least 0.95",
    share >= 0.95,
  );

  const late = misses.filter(({ background, failed }) => background !== undefined || failed.length > 0).length;
  printFigure("Of the rest, found later", `${late} of ${misses.length}`, "all", late === misses.length);

  const wait = median(turns.map((turn) => waitOf(turn, suiteTime)));
  const value = `${(wait / suiteTime).toFixed(3)} (${seconds(wait)} / ${seconds(suiteTime)})`;
  printFigure("Median wait / the suite's time", value, "at most 0.05", wait <= suiteTime * 0.05);
  printPeers(caught, suiteTime);
}

function printFirstStops(caught, sound) {
  const [faulty, unharmed] = [caught, sound].map((results) => results.flatMap(({ first }) => first ?? []));
  const wait = (turns) => seconds(median(turns.map(({ milliseconds }) => milliseconds)));
  const hits = `${faulty.filter(isHit).length} of ${faulty.length}`;
  if (faulty.length > 0) printFigure("At a first stop, faults that send it back", `${hits} (median ${wait(faulty)})`);
  if (unharmed.length > 0) printFigure("At a first stop, median wait if sound", wait(unharmed));
}

export function printReport(results, suiteTime, wanted) {
  const all = (verdict) => results.filter((result) => result.verdict === verdict);
  const [sound, prose, hanging] = ["sound", "prose", "hangs"].map((verdict) => all(verdict).map(({ turn }) => turn));
  const sentBack = (turns) => turns.filter(({ isSentBack }) => isSentBack).length;
  const waits = (turns) => turns.map(({ milliseconds }) => milliseconds);

  const caught = all("caught");
  const dropped = `${all("survives").length} survive, ${all("does not compile").length} do not compile`;
  console.log();
  printFigure("Faults that the suite catches", `${caught.length} (${dropped})`, `${wanted}`, caught.length >= wanted);
  if (caught.length > 0) printFaults(caught, suiteTime);
  printFigure("Faults that only hang", `${hanging.length}, of which ${sentBack(hanging)} sent the agent back`);

  if (sound.length > 0) {
    const wait = median(waits(sound));
    printFigure("Median wait after a sound edit", seconds(wait), "at most 5 s", wait <= 5000);
    printFigure("Longest wait after a sound edit", seconds(Math.max(...waits(sound))));
    printFigure(
      "Sound edits that send the agent back",
      `${sentBack(sound)} of ${sound.length}`,
      "none",
      !sentBack(sound),
    );
  }
  if (prose.length > 0) {
    const wait = median(waits(prose));
    const hasRunCheck = prose.some((turn) => turn.hasRunCheck || turn.isSentBack);
    const value = `${seconds(wait)}, and ${hasRunCheck ? "a" : "no"} check ran`;
    printFigure("Median wait after a change to prose", value, "no check, and 1 s", wait <= NO_WAIT_MS && !hasRunCheck);
  }

  printFirstStops(caught, all("sound"));

  const left = sum(results.map(({ turn }) => turn?.left ?? 0));
  printFigure("Processes left after the host is killed", `${left}`, "none", left === 0);
}
