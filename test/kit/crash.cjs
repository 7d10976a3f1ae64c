// Loaded into a runner, it kills that with SIGKILL at the event CRASH_AT. Each event is hashed once before it is
// stored, when all that it tells of has happened, and once as it is read back.
const crypto = require("node:crypto");

const { hash } = crypto;
const [number, moment] = process.env.CRASH_AT.split(" ");
let left = moment === "before" ? 1 : 2;
delete process.env.NODE_OPTIONS;

crypto.hash = (algorithm, text, ...rest) => {
  const isEvent = typeof text === "string" && text.startsWith('{"actor":') && text.includes(`"number":${number},`);
  if (isEvent && --left === 0) process.kill(process.pid, "SIGKILL");
  return hash(algorithm, text, ...rest);
};
