import * as z from "zod";
import { plain, quote } from "../../text/plain.ts";
import { type End, isWhole, lastOf, type RemarkLines, rowsOf, spanOf } from "./diff-hunk.ts";
import { gapsIn, threadCommentsIn } from "./github-threads.ts";
import { malformed, reviewOf, type Skip } from "./outcome.ts";
import { commitOf, Integer, normalPath } from "./place.ts";
import type { Remark, Review } from "./read.ts";

const id = z.union([z.number(), z.string()]).nullish();
const text = z.string().nullish();
const line = Integer.nullish();
const side = z.enum(["LEFT", "RIGHT"]).nullish();

const Comment = z.object({
  id,
  in_reply_to_id: id,
  path: text,
  body: text,
  user: z.union([z.string(), z.object({ login: text }).transform((user) => user.login)]).nullish(),
  subject_type: text,
  is_resolved: z.boolean().nullish(),
  diff_hunk: text,
  side,
  start_side: side,
  commit_id: text,
  line,
  start_line: line,
  original_commit_id: text,
  original_line: line,
  original_start_line: line,
});
type Comment = z.infer<typeof Comment>;

const OnFile = z.object({ path: z.string(), body: z.string() });
const Named = z.object({ id });
const Message = z.object({ message: z.string() });
const Refusal = z.union([
  Message.extend({ documentation_url: z.string() }),
  z.object({ errors: z.tuple([Message], z.unknown()) }).transform(({ errors }) => errors[0]),
]);

export function readGitHub(values: readonly unknown[]): Review {
  const comments = values.flatMap((value) => threadCommentsIn(value) ?? [value]);
  if (comments.length > 0 && !comments.some((comment) => OnFile.safeParse(comment).success)) {
    throw new Error(whyNoReview(comments[0]));
  }

  const entries = comments.map((value, index) => {
    const comment = Comment.safeParse(value);
    return {
      where: plain(`comment ${Named.safeParse(value).data?.id ?? index + 1}`),
      outcome: comment.success ? remarkOf(comment.data) : malformed(comment.error),
    };
  });
  return reviewOf("github", [...entries, ...gapsIn(values)]);
}

function whyNoReview(value: unknown): string {
  const refusal = Refusal.safeParse(value).data;
  if (refusal) return `it holds an error from GitHub, ${quote(refusal.message)}, in place of comments`;
  return 'the JSON is neither SARIF nor review comments with a "path" and a "body", as from `gh api repos/OWNER/REPO/pulls/NUMBER/comments`';
}

function remarkOf(comment: Comment): Remark | Skip {
  const path = normalPath(comment.path ?? "");
  if (comment.in_reply_to_id) return { reason: "it is a reply, not a finding of its own" };
  if (path === "") return { reason: "it names no file" };
  if (!comment.body?.trim()) return { reason: "it has no text" };

  const place = placeOf(comment);
  if ("reason" in place) return place;

  const { body, user, is_resolved } = comment;
  return {
    path,
    text: body,
    ...place,
    author: user ?? undefined,
    key: comment.id?.toString(),
    isResolved: is_resolved ?? undefined,
  };
}

/** The `original_` fields and the hunk are what the reviewer saw. GitHub moves the others along with each push. */
function placeOf(comment: Comment): (RemarkLines & Pick<Remark, "commit">) | Skip {
  const original = commitOf(comment.original_commit_id);
  const latest = commitOf(comment.commit_id);
  if (comment.subject_type?.toLowerCase() === "file") return { commit: original ?? latest };

  const rows = rowsOf(comment.diff_hunk ?? "");
  const last = lastOf(rows);
  const isOriginal = Boolean(comment.original_line) || !comment.line;
  const [from, to] = isOriginal
    ? [comment.original_start_line, comment.original_line || last?.line]
    : [comment.start_line, comment.line];
  if (!to) return { reason: "it names no line" };

  const named: End = { side: comment.side ?? (last?.line === to ? last.side : "RIGHT"), line: to };
  const isInHunk =
    (isOriginal || latest === original) &&
    rows.some((row) => row[named.side] === to && (row === rows.at(-1) || isWhole(comment.diff_hunk ?? "", rows)));

  // The numbers may be of another diff than the hunk is, and then its last line is the comment's.
  const end = last && !isInHunk ? last : named;
  const start: End = from ? { side: comment.start_side ?? end.side, line: Math.max(1, from + end.line - to) } : end;
  return { ...spanOf(start, end, rows), commit: last || isOriginal ? (original ?? latest) : latest };
}
