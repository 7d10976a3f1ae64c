import { Document, isSeq, visit } from "yaml";
import type { CheckEntry } from "./schema.ts";

/** The `checks` key of a config file. */
export function checksText(checks: Readonly<Record<string, CheckEntry>>): string {
  const document = new Document({ checks });
  visit(document, (_, node) => {
    if (isSeq(node)) node.flow = true;
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

export function configTemplate(checks: Readonly<Record<string, CheckEntry>>, setup?: string): string {
  const example = "checks:\n  # test:\n  #   run: npm test\n";
  return `# yaml-language-server: $schema=config.schema.json
# After an edit, run \`holdstrue trust\`.
version: 1

# The commands that prove work. Each can have inputs, outputs, cwd, timeout, report, also and when.
# If no test reads prose, add \`inputs: ["!/*.md", "!/docs/**/*.md"]\` to their check, and such an edit keeps it passed.
# For a test runner that holdstrue does not know, add a line such as \`related: rspec {files}\`.
${Object.keys(checks).length > 0 ? checksText(checks) : example}
# What makes a task's new worktree ready. That has none of your ignored files.
${setup === undefined ? "# setup: npm ci\n" : new Document({ setup }).toString({ lineWidth: 0 })}
# Commands that print the state of something outside the repository, for facts to rest on.
probes:
  # deployed: { run: ./scripts/deployed-version.sh, ttl: 10m }

stop: 30s # how long checks may take when an agent stops; or strict, or off
background: true # checks that do not fit a stop go on after it; or false, or wake to wake the agent at a failure

inform: true # tell the agent when lines that it has read change
govern:
  reuse: true # answer a repeated read with a pointer to the earlier result
  nudge: true # note a repeated test, a loop, a commit of unseen changes, or an unproven push
  hold: true # refuse, once, a write that would undo someone else's change
`;
}
