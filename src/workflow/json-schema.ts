import type { Ajv, ValidateFunction } from "ajv";
import type { JsonSchema } from "../tasks/contract.ts";
import { messageOf } from "../text/errors.ts";
import { plain } from "../text/plain.ts";

let ajv: Ajv | undefined;

/** As draft 7, whatever it says of itself. Throws for a keyword that is not known, since that would check nothing. */
function compile({ $schema, $id, ...schema }: JsonSchema): ValidateFunction {
  // Loaded here, as most commands have no schema to apply.
  const library: { Ajv: typeof Ajv } = require("ajv");
  ajv ??= new library.Ajv({
    strictTypes: false,
    strictTuples: false,
    validateFormats: false,
    logger: false,
    // A validator runs a few times, which never repays the time to optimise it.
    code: { optimize: false },
  });
  if (schema.$async) throw new Error('unknown keyword: "$async"');
  return ajv.compile(schema);
}

/** What is wrong with a schema itself. */
export function flawOf(schema: JsonSchema): string | undefined {
  try {
    compile(schema);
    return undefined;
  } catch (error) {
    return plain(messageOf(error).replace(/^strict mode: |^schema is invalid: data\/?|, data\/.*/g, ""), 200);
  }
}

/** How a value fails to fit a schema. */
export function misfit(value: unknown, schema: JsonSchema): string | undefined {
  const validate = compile(schema);
  if (validate(value)) return undefined;

  const [{ instancePath = "", message = "", params = {} } = {}] = validate.errors ?? [];
  const named = params.additionalProperty ?? params.allowedValues;
  return plain(`${instancePath || "it"} ${message}${named === undefined ? "" : `: ${named}`}`, 300);
}
