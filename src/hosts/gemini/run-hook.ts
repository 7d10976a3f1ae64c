/** A hook of its own for a driven agent, which narrows the rules for the project's tools. Its argument says what is permitted. */
import { readFileSync } from "node:fs";
import { readPermitted } from "../drivers/permitted-commands.ts";
import { refusalOfTool } from "../drivers/wide-rules.ts";
import { requiredFields, requiredText } from "../payload.ts";

const permitted = readPermitted(JSON.parse(Buffer.from(process.argv[2] ?? "", "base64").toString()));
const input = requiredFields(JSON.parse(readFileSync(0, "utf8")), "tool_input");
const reason = refusalOfTool(permitted, requiredText(input, "command"));

console.log(JSON.stringify(reason === undefined ? {} : { decision: "deny", reason }));
