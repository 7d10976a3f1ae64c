import * as z from "zod";
import { quote } from "../../text/plain.ts";
import type { ReviewEntry } from "./outcome.ts";
import { Integer } from "./place.ts";

/** Deep enough for data.repository.pullRequests.edges[].node.reviewThreads. */
const MAX_DEPTH = 8;

const Fields = z.record(z.string(), z.unknown());
const Connection = z.union([
  z.array(z.unknown()),
  z.object({ nodes: z.array(z.unknown()) }).transform(({ nodes }) => nodes),
  z.object({ edges: z.array(z.object({ node: z.unknown() })) }).transform(({ edges }) => edges.map(({ node }) => node)),
]);

/** The comments of GraphQL's review threads in `value`, under their REST names. Undefined if it holds no threads. */
export function threadCommentsIn(value: unknown, depth = 0): unknown[] | undefined {
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return undefined;

  const threads = "reviewThreads" in value ? Connection.safeParse(value.reviewThreads).data : undefined;
  if (threads) return threads.flatMap((thread) => commentsOf(thread) ?? [thread]);
  if (depth === 0 && "comments" in value && ("path" in value || "isResolved" in value)) return commentsOf(value);

  const found = Object.values(value).map((child) => threadCommentsIn(child, depth + 1));
  return found.some(Boolean) ? found.flatMap((comments) => comments ?? []) : undefined;
}

const ThreadPage = z.object({
  pageInfo: z.object({ hasNextPage: z.unknown(), hasPreviousPage: z.unknown() }).partial().nullish(),
  totalCount: Integer.nullish().catch(undefined),
});
const Errors = z.object({ errors: z.array(z.object({ message: z.string() })) });

/** What GraphQL's answers, given in the order of their pages, say that they lack. */
export function gapsIn(answers: readonly unknown[]): ReviewEntry[] {
  const gap = (where: string, reason: string): ReviewEntry => ({ where, outcome: { reason } });
  const more = "GitHub has more threads than were given. Fetch them all, as with `gh api graphql --paginate`";
  const errors = answers.flatMap((answer) => Errors.safeParse(answer).data?.errors ?? []);
  const pages = answers.map((answer) => pagesIn(answer));
  const gaps = [
    ...(pages[0]?.some(({ pageInfo }) => pageInfo?.hasPreviousPage) ? [gap("the pages before", more)] : []),
    ...(pages.findLast((each) => each.length > 0)?.some(({ pageInfo }) => pageInfo?.hasNextPage)
      ? [gap("the next pages", more)]
      : []),
  ];

  // A page in the middle, or one of a query without `pageInfo`, shows only in the count.
  const total = pages.flat().reduce((most, { totalCount }) => Math.max(most, totalCount ?? 0), 0);
  const given = pages.flat().reduce((sum, { count }) => sum + count, 0);
  if (gaps.length === 0 && given < total) gaps.push(gap(`${total - given} of ${total} threads`, more));
  return [
    ...gaps,
    ...errors.map(({ message }) => gap("part of the answer", `GitHub gave the error ${quote(message)}`)),
  ];
}

function pagesIn(value: unknown, depth = 0): (z.infer<typeof ThreadPage> & { count: number })[] {
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return [];
  if (!("reviewThreads" in value)) return Object.values(value).flatMap((child) => pagesIn(child, depth + 1));

  const page = ThreadPage.safeParse(value.reviewThreads).data;
  return page ? [{ ...page, count: Connection.safeParse(value.reviewThreads).data?.length ?? 0 }] : [];
}

function commentsOf(value: unknown): unknown[] | undefined {
  const thread = fieldsOf(value);
  return Connection.safeParse(thread.comments).data?.map((node, index) => {
    const comment = fieldsOf(node);
    const either = (name: string) => comment[name] ?? thread[name];
    return {
      id: comment.fullDatabaseId ?? comment.databaseId ?? comment.id,
      in_reply_to_id: index > 0 || comment.replyTo ? "thread" : undefined,
      path: either("path"),
      body: comment.body,
      user: comment.author,
      is_resolved: thread.isResolved,
      subject_type: either("subjectType"),
      diff_hunk: comment.diffHunk,
      side: thread.diffSide,
      start_side: thread.startDiffSide,
      commit_id: fieldsOf(comment.commit).oid,
      line: either("line"),
      start_line: either("startLine"),
      original_commit_id: fieldsOf(comment.originalCommit).oid,
      original_line: either("originalLine"),
      original_start_line: either("originalStartLine"),
    };
  });
}

function fieldsOf(value: unknown): Record<string, unknown> {
  return Fields.safeParse(value).data ?? {};
}
