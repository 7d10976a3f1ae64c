// Runs the benchmarks, and exits with 1 if a target is missed.
// Usage: npm run bench [-- ROUNDS [PART...]], or npm run bench -- FOLDER... [OPTION...]
const isRounds = /^\d+$/.test(process.argv[2] ?? "21");
await import(isRounds ? "./parts.mjs" : "./faults/run.mjs");
