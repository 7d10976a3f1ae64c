/** vitest and jest would run the longest file first. These put the files in the order of the command line. */

/** It also leaves out the check of types, which reads the whole project, unless a file is only for that. */
export const VITEST_REPORTER = `const filters = process.argv.filter((arg) => arg.startsWith("./")).map((arg) => arg.slice(1));

function placeOf(specification) {
  const path = specification.moduleId ?? specification[1];
  const place = filters.findIndex((filter) => path.endsWith(filter));
  return place < 0 ? filters.length : place;
}

export default class {
  onInit({ config, projects }) {
    const Sequencer = config.sequence.sequencer;
    if (Sequencer.name === "BaseSequencer") {
      config.sequence.sequencer = class extends Sequencer {
        async sort(specifications) {
          return [...specifications].sort((a, b) => placeOf(a) - placeOf(b));
        }
      };
    }

    if (filters.some((filter) => filter.includes("-d."))) return;
    for (const { typecheck } of [config, ...projects.map((project) => project.config)]) {
      if (typecheck && !typecheck.only) typecheck.enabled = false;
    }
  }
}
`;

/** It also leaves out the files whose paths only end like those given. */
export const JEST_SEQUENCER = `const patterns = process.argv.filter((arg) => /^\\/.*[$]$/.test(arg)).map((arg) => new RegExp("^" + arg));
const placeOf = ({ path }) => patterns.findIndex((pattern) => pattern.test(path.slice(process.cwd().length)));

module.exports = class {
  sort(tests) {
    return tests.filter((test) => placeOf(test) >= 0).sort((a, b) => placeOf(a) - placeOf(b));
  }

  cacheResults() {}
};
`;
