import { isTestData, isTestPath } from "../../evidence/test-source/paths.ts";

const NOT_OURS =
  /(^|\/)(\.[^/]+|node_modules|bower_components|_?vendor(ed)?|third[_-]?party|site-packages|venv|_*generated_*|_*mocks?_*|testing|test[_-]?(utils?|helpers?|suites?)|[^/]+[._-]test)\//i;
/** Below a source folder these name code, as in `src/main/java/com/example`. */
const BESIDE_THE_PRODUCT = /(^|\/)(_?examples?|samples?|demos?|templates?|bench(marks?)?|dist|build|out|target)\//;
const SOURCE_FOLDER = /(^|\/)(src|app|pkg|internal)\//;
const GENERATED = /[._](pb|gen|generated|min|bundle|d)\.\w+$|_pb2(_grpc)?\.py$/;

/** Whether a file is the product's own, by its path: no test, fixture, example, vendored or generated code. */
export function isProduct(path: string): boolean {
  // A `spec` folder holds tests if it holds code, and otherwise specifications.
  const judged = /\.(ya?ml|json|proto|thrift|graphqls?|avsc)$/.test(path) ? path.replace(/(^|\/)spec\//, "$1") : path;
  if (NOT_OURS.test(path) || GENERATED.test(path) || isTestPath(judged) || isTestData(path)) return false;

  const beside = path.search(BESIDE_THE_PRODUCT);
  return beside < 0 || SOURCE_FOLDER.test(path.slice(0, beside + 1));
}
