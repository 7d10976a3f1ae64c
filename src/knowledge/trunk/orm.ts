/** Tables and columns that code declares: in migrations, and in the models of an ORM. */
import type { Found } from "./declaration.ts";
import { type Masked, matchesIn, spanOf } from "./scan.ts";
import { readSql } from "./sql.ts";

/** Patterns have the groups `table`, `column` and `renamed`. A column with no table belongs to the last one named. */
interface Orm {
  readonly files: RegExp;
  /** What a file that uses it is sure to contain. */
  readonly sign: RegExp;
  readonly patterns: readonly RegExp[];
}

/** In a pattern, `%table` stands for a quoted name or a Ruby symbol, caught in the group of that name. */
function patterns(...sources: readonly RegExp[]): RegExp[] {
  const expand = (source: string) => source.replace(/%(\w+)/g, String.raw`\s*["'\x60:](?<$1>[\w.]+)["'\x60]?`);
  return sources.map(({ source }) => new RegExp(expand(source), "gm"));
}

const JAVASCRIPT = /\.[cm]?[jt]s$/;

const ORMS: readonly Orm[] = [
  {
    // Active Record
    files: /\.rb$/,
    sign: /ActiveRecord::(Migration|Schema)/,
    patterns: patterns(
      /\b(?:create|change)_table\(?%table/,
      /\b(?:add|change|remove|rename)_column\(?%table,%column(?:,%renamed(?<=rename_column.*))?/,
      /\bt\.(?!index|check_constraint|foreign_key)\w+\(?%column/,
    ),
  },
  {
    // Django's migrations
    files: /\.py$/,
    sign: /\(migrations\.Migration\)/,
    patterns: patterns(
      /\bCreateModel\(\s*(?:name=)?%table/,
      /\(%column,\s*[\w.]+(?:Field|ForeignKey)\(/,
      /\b(?:Add|Alter|Remove|Rename)Field\(\s*(?:model_name=)?%table,\s*(?:\w*name=)?%column(?:,\s*(?:new_name=)?%renamed)?/,
    ),
  },
  {
    // Django's models
    files: /\.py$/,
    sign: /^class \w+\(.*\bmodels\.Model\b/m,
    patterns: patterns(/^class (?<table>\w+)\(.*Model\b/, /\b(?<column>\w+) = models\.(?:\w+Field|ForeignKey)\(/),
  },
  {
    // Alembic and SQLAlchemy
    files: /\.py$/,
    sign: /^from alembic import op|^[ \t]+__tablename__\s*=/m,
    patterns: patterns(
      /\bop\.(?:create_table|add_column|batch_alter_table)\(%table/,
      /\b__tablename__\s*=%table/,
      /\bop\.(?:alter|drop)_column\(%table,%column(?:[^)]*new_column_name=%renamed)?/,
      /\b(?:Column|mapped_column)\(%column/,
      /\b(?<column>\w+)(?:: .*)? = (?:\w+\.)?(?:Column|mapped_column)\((?!\s*["'])/,
    ),
  },
  {
    // Knex, Kysely and Laravel
    files: /\.([cm]?[jt]s|php)$/,
    sign: /\bschema\s*\.(createTable|alterTable|table)\(\s*["'`]|\bSchema::(create|table)\(/,
    patterns: patterns(
      /(?:\.createTable|\.alterTable|\.table|\bSchema::create|\bSchema::table)\(%table/,
      /\b(?:t|table|tbl)(?:\.|->)(?!index|unique|primary|foreign\(|comment|drop(?!Column))\w+\(%column(?:,%renamed(?<=renameColumn.*))?/,
      /\.addColumn\(%column/,
    ),
  },
  {
    // Sequelize
    files: JAVASCRIPT,
    sign: /\bqueryInterface\s*\.\w+(Table|Column)\(\s*["'`]/,
    patterns: patterns(
      /\.createTable\(%table/,
      /\.(?:add|change|remove|rename)Column\(%table,%column(?:,%renamed)?/,
      /\b(?!type\b)(?<column>\w+):\s*(?:\{[^{}]*?\btype:\s*)?(?:Sequelize|DataTypes)\.[A-Z]/,
    ),
  },
  {
    // Drizzle
    files: JAVASCRIPT,
    sign: /["']drizzle-orm\/\w+-core["']/,
    patterns: patterns(
      /\b(?:pg|mysql|sqlite)Table\(%table/,
      /\b(?<column>\w+):\s*(?:t\.)?(?!\w*(?:[iI]ndex|Key|unique|check|one|many)\()\w+\((?:%renamed|\)|\{)/,
    ),
  },
  {
    // TypeORM
    files: JAVASCRIPT,
    sign: /^[ \t]*@Entity\(/m,
    patterns: patterns(
      /(?<=@Entity\([^;]{0,400})\bclass (?<table>\w+)/,
      /@(?!Join)\w*Column\((?:[^()]|\([^()]*\))*\)\s*(?:@\w+\(.*\)\s*)*(?:(?:public|readonly) )*(?<column>\w+)/,
    ),
  },
];

const MIGRATION = /(^|\/)(migrations?|migrate|alembic)\//i;
const STRING = /"""([\s\S]*?)"""|`([^`]*)`|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|<<[~-]?SQL\b([\s\S]*?)\bSQL$/gm;

export function readOrm(path: string, text: string, masked: () => Masked): Found[] {
  const used = ORMS.filter(({ files, sign }) => files.test(path) && sign.test(text));
  const hasSql = MIGRATION.test(path) && /(create|alter)\s+table/i.test(text);
  return [...used.flatMap((orm) => declaredWith(orm, masked())), ...(hasSql ? sqlInStrings(masked()) : [])];
}

function declaredWith({ patterns }: Orm, masked: Masked): Found[] {
  const matches = patterns.flatMap((pattern) => matchesIn(masked, pattern)).sort((a, b) => a.index - b.index);
  const found: Found[] = [];

  let parent: string | undefined;
  for (const match of matches) {
    const { table, column, renamed } = match.groups ?? {};
    const span = spanOf(match);
    if (table !== undefined) {
      const call = masked.shape.slice(span.start, span.end).indexOf("(");
      const end = Math.max(span.end, call < 0 ? 0 : masked.closeOf(span.start + call));
      found.push({ kind: "database", what: "table", name: table, start: span.start, end });
      parent = table;
    }

    for (const name of new Set([column, renamed])) {
      const start = span.start + match[0].lastIndexOf(name ?? "");
      if (name && parent) found.push({ kind: "database", what: "column", name, parent, start, end: start + 1 });
    }
  }
  return found;
}

function sqlInStrings({ code }: Masked): Found[] {
  return [...code.matchAll(STRING)].flatMap((match) => {
    const body = match.slice(1).find(Boolean) ?? "";
    const offset = match.index + match[0].indexOf(body);
    // Escapes and holes become spaces, so that offsets hold.
    const sql = body
      .replace(/\\(["`])(\w+)\\\1/g, " $1$2$1 ")
      .replace(/[$#]\{[^}\n]*\}/g, (hole) => " ".repeat(hole.length));
    return readSql(sql).map((each) => ({ ...each, start: each.start + offset, end: each.end + offset }));
  });
}
