import { plain } from "../../text/plain.ts";
import type { TaskRequest } from "../request.ts";
import { type Checks, criteriaOf } from "./criteria.ts";
import { frontMatter } from "./front-matter.ts";
import { isPlaceholder, itemsOf, withoutBullet, written } from "./items.ts";
import { linesOf } from "./lines.ts";
import { meaningOf, type SectionKind } from "./names.ts";
import { patternsOf } from "./scope.ts";
import { type Section, sectionsOf, textOf } from "./sections.ts";
import { visibleLines } from "./visible.ts";

const MAX_TITLE = 72;
const LISTS: readonly SectionKind[] = ["files", "constraints", "beforeImplementation", "criteria", "beforeCompletion"];

/** Throws for a mistake, in one line: `name:line: cause. Next step.` */
export function readRequest(source: { name: string; bytes: Buffer }, checks: Checks): TaskRequest {
  const lines = linesOf(source);
  const front = frontMatter(lines);
  const { title: heading, sections: all } = sectionsOf(visibleLines(front.body));
  const sections = all.filter(isFilledIn);

  const of = (kind: SectionKind) =>
    sections.filter((section) => (section.heading ? section.heading.kind : "goal") === kind);
  const items = (kind: SectionKind) => of(kind).flatMap((section) => itemsOf(section.lines).items);

  const [labelled = "", ...belowTitle] = bodyOf(of("title")).split("\n");
  const [title = "", ...subtitles] = new Set([front.title, heading?.text ?? "", labelled].filter(Boolean));
  const stated = paragraphs([belowTitle.join("\n").trim(), bodyOf(of("goal"))]);
  const background = title || stated ? [] : sections.slice(0, 1).filter((each) => each.heading?.kind === "aside");

  // A title that is cut short, or that lost to another, lives on in the goal.
  const spilled = stated === "" || title.length > MAX_TITLE ? [title, ...subtitles] : subtitles;
  const goal = paragraphs([...spilled, stated, bodyOf(background)]);
  if (goal === "") {
    const cause = lines.some(({ text }) => text.trim() !== "") ? "has no goal" : "is empty";
    throw new Error(
      `${lines[0]?.at}: the task ${cause}. Say what is to be done, on the first line or below "## Goal".`,
    );
  }

  return {
    title: plain((title || firstSentence(goal)).replace(/\s+/g, " "), MAX_TITLE),
    goal,
    files: items("files").map(written),
    constraints: items("constraints").map(written),
    beforeImplementation: items("beforeImplementation").map(written),
    criteria: criteriaOf(items("criteria"), checks),
    beforeCompletion: items("beforeCompletion").map(written),
    scope: of("scope").flatMap(patternsOf),
    sections: [
      ...(front.others === "" ? [] : [{ heading: "Front matter", body: front.others }]),
      ...sections.filter((section) => !background.includes(section)).flatMap(leftOver),
    ],
  };
}

/** An unknown heading with nothing below it still says something. */
function isFilledIn({ heading, lines }: Section): boolean {
  const body = textOf(lines);
  return body === "" ? heading !== undefined && heading.kind === undefined : !isPlaceholder(withoutBullet(body));
}

/** A list with prose around it is kept whole, since "Do not:" means nothing apart from its items. */
function leftOver(section: Section): TaskRequest["sections"] {
  const { heading, lines } = section;
  if (heading === undefined) return [];

  const { kind = "aside", text, remarked } = heading;
  const body = textOf(lines);
  if (kind === "goal" || kind === "title") return remarked ? [{ heading: text, body: "" }] : [];

  const read = LISTS.includes(kind) ? !remarked && itemsOf(lines).prose.length === 0 : patternsOf(section).length > 0;
  return read ? [] : [{ heading: text, body }];
}

function bodyOf(sections: readonly Section[]): string {
  return paragraphs(sections.map(({ lines }) => textOf(lines)));
}

function paragraphs(texts: readonly string[]): string {
  return texts.filter((text) => text !== "").join("\n\n");
}

function firstSentence(goal: string): string {
  const line = goal.split("\n").find((text) => /[\p{L}\p{N}]/u.test(text) && !/^\s*(```|~~~)/.test(text)) ?? goal;
  const text = withoutBullet(line.replace(/^(#+|>) /, ""));
  return text.split(/(?<!\b(?:e\.g|i\.e|vs|etc))\.(?:\s|$)|。|(?<=[!?])\s|(?<=[！？])/)[0] || text;
}

/** What a person may have meant as criteria or a scope, and was read as neither. */
export function doubtsAbout({ goal, criteria, scope, sections }: TaskRequest): string[] {
  const hasBoxes = [goal, ...sections.map(({ body }) => body)].some((text) => /^[ \t]*[-*+] \[[ xX]\] /m.test(text));
  const unread = scope.length === 0 && sections.some(({ heading }) => meaningOf(heading)?.kind === "scope");
  return [
    ...(criteria.length === 0 && hasBoxes
      ? ['Its checkboxes are not criteria, so nothing verifies them. Put them below "## Acceptance criteria".']
      : []),
    ...(unread
      ? ['Its scope is given to the agent, but is not enforced. For that, make every item a path, such as "backend/".']
      : []),
  ];
}
