import { expect, test } from "vitest";
import { decode } from "../../text/decode.ts";
import { declarationsIn, mayDeclare } from "./read.ts";

function read(path, text) {
  return declarationsIn(path, text).map(({ what, name, parent, line, endLine }) =>
    [what, parent ? `${parent}.${name}` : name, line === endLine ? line : `${line}-${endLine}`].join(" "),
  );
}
const names = (path, text) => read(path, text).map((each) => each.replace(/ [\d-]+$/, ""));

const SQL = `-- CREATE TABLE old (gone int); it's history
CREATE TABLE IF NOT EXISTS public."orders" (
  id bigint PRIMARY KEY, /* a, b */
  key varchar(20) DEFAULT 'a, (b',
  total numeric(10, 2),
  CONSTRAINT positive CHECK (total > 0),
  KEY by_total (total)
);
alter table only orders
  add column if not exists refund_amount int,
  add constraint one unique (id),
  rename column total to sum;
INSERT INTO notes VALUES ('create table quoted (a int)');
`;

test("SQL declares the columns that it creates and alters", () => {
  expect(read("db/001.sql", SQL)).toEqual([
    "table orders 2-8",
    "column orders.id 3",
    "column orders.key 4",
    "column orders.total 5",
    "table orders 9-12",
    "column orders.refund_amount 10",
    "column orders.total 12",
    "column orders.sum 12",
  ]);
});

test("a BOM, CRLF and no-break spaces change nothing", () => {
  const saved = `\ufeff${SQL.replaceAll("\n", "\r\n").replaceAll("  ", "\u00a0 ")}`;
  expect(read("db/001.SQL", decode(Buffer.from(saved)))).toEqual(read("db/001.sql", SQL));
});

test.each([
  ["ALTER TABLE [dbo].[t] ADD [a] int, b int\nGO\nALTER TABLE t DROP COLUMN c", ["a", "b", "c"]],
  ["ALTER TABLE `t` CHANGE `a` `b` int, ADD INDEX i (b), MODIFY c text, RENAME TO u;", ["a", "b", "c"]],
  ["CREATE TABLE t ON CLUSTER '{all}' (a Int32);\nALTER TABLE t ON CLUSTER c ADD COLUMN b Int32", ["a", "b"]],
  ["CREATE OR REPLACE TRANSIENT TABLE t (a int); CREATE GLOBAL TEMPORARY TABLE u (b int);", ["a", "b"]],
  ["CREATE MULTISET TABLE t, NO FALLBACK (a int); CREATE TEMP TABLE u (b int);", ["a"]],
  ["ALTER TABLE t ADD (a NUMBER, größe NUMBER);", ["a", "größe"]],
  ["CREATE TABLE t (a text COMMENT 'it\\'s, x', b text DEFAULT '\\', c int", ["a", "b", "c"]],
])("SQL's dialects: %s", (sql, columns) => {
  expect(declarationsIn("a.sql", sql).flatMap(({ what, name }) => (what === "column" ? name : []))).toEqual(columns);
});

test("protobuf declares messages, fields and operations", () => {
  const proto = `syntax = "proto3";
message Refund {
  option deprecated = true; // int32 old = 9;
  int64 refund_amount = 1 [(rules) = { gt: 0 }];
  message Line { map<string, int32> counts = 1; }
  oneof cause { string note = 2; }
  reserved 3;
}
enum State { OPEN = 0; }
service Billing {
  rpc Get(Id) returns (Refund) { option (http) = { get: "/v1/{id}" }; }
  rpc Put(Refund) returns (Id);
}`;
  expect(read("a.proto", proto)).toEqual([
    "message Refund 2-8",
    "field Refund.refund_amount 4",
    "message Refund.Line 5",
    "field Line.counts 5",
    "oneof Refund.cause 6",
    "field Refund.note 6",
    "enum State 9",
    "value State.OPEN 9",
    "service Billing 10-13",
    "operation Billing.Get 11",
    "operation Billing.Put 12",
  ]);
});

const OPENAPI = `openapi: 3.1.0
paths:
  /refunds:
    post:
      operationId: createRefund
      parameters:
        - { name: dry_run, in: query }
    get: {}
components:
  schemas:
    Refund:
      example: { properties: { no: 1 } }
      properties:
        refund_amount:
          type: integer

`;

test("OpenAPI declares operations, parameters and fields", () => {
  expect(read("spec/api.yml", OPENAPI)).toEqual([
    "operation /refunds.createRefund 4-7",
    "parameter createRefund.dry_run 7",
    "operation /refunds.GET /refunds 8",
    "schema Refund 11-15",
    "field Refund.refund_amount 14-15",
  ]);
});

test.each([
  [
    "a.thrift",
    "struct R {\n 1: optional map<string, i64> sums = {}, 2: i32 b\n # 3: i32 c\n}\nservice S extends T {\n map<a, b> get(1: i32 id)\n  throws (1: E e)\n}",
    ["struct R", "field R.sums", "field R.b", "service S", "operation S.get"],
  ],
  [
    "a.graphql",
    '"""type No { a: Int }"""\ntype R { sum: Int }\nextend type Query { r(id: ID): R }\nquery Q { r }',
    ["type R", "field R.sum", "type Query", "operation Query.r", "argument r.id"],
  ],
  ["a.ts", "const typeDefs = gql`\n  type R {\n sum: Int }\n`;", ["type R", "field R.sum"]],
  [
    "a.json",
    '{"swagger":"2.0","info":{},"definitions":{"R":{"properties":{"properties":{"type":"object"}}}}}',
    ["schema R", "field R.properties"],
  ],
  [
    "a.yaml",
    "asyncapi: 3.0.0\nchannels:\n  paid:\n    address: order.paid\n    messages: { m: { payload: { properties: { sum: {} } } } }",
    ["event order.paid", "field order.paid.sum"],
  ],
  ["a.avsc", '{"type":"record","name":"R","fields":[{"name":"sum","type":"long"}]}', ["record R", "field R.sum"]],
  [
    "schema.prisma",
    'model R {\n  sum Int @map("total")\n  @@index([sum])\n}',
    ["model R", "column R.sum", "column R.total"],
  ],
])("%s declares its parts", (path, text, expected) => expect(names(path, text)).toEqual(expected));

test.each([
  ["Rails", "a.rb", "class A < ActiveRecord::Migration[7.1]\n  add_column :orders, :sum, :integer\nend"],
  ["Rails", "a.rb", 'ActiveRecord::Schema.define do\n create_table "orders" do |t|\n t.integer "sum"\n t.index "i"'],
  [
    "Django",
    "a.py",
    'class M(migrations.Migration):\n x = [migrations.AddField(\n model_name="orders",\n name="sum")]',
  ],
  ["Django", "a.py", "class orders(models.Model):\n  sum = models.IntegerField()"],
  ["Alembic", "a.py", "from alembic import op\nop.add_column('orders', sa.Column('sum', sa.Integer))"],
  ["SQLAlchemy", "a.py", 'class O(Base):\n  __tablename__ = "orders"\n  sum: Mapped[int] = mapped_column()'],
  ["Knex", "a.js", 'knex.schema.alterTable("orders", (t) => { t.integer("sum"); t.index("sum"); });'],
  ["Laravel", "a.php", "Schema::table('orders', function ($table) { $table->integer('sum'); });"],
  ["Sequelize", "a.js", 'queryInterface.createTable("orders", { sum: { allowNull: true, type: Sequelize.INTEGER } });'],
  ["Drizzle", "a.ts", 'import "drizzle-orm/pg-core";\npgTable("orders", { sum: integer("sum") });'],
  ["TypeORM", "a.ts", '@Entity()\nexport class orders {\n  @Column({ type: "int" })\n  sum: number;\n}'],
  ["SQL in a string", "migrations/1.ts", 'await runner.query(`ALTER TABLE "orders" ADD "sum" integer`);'],
])("a column in %s", (_, path, text) => expect(names(path, text)).toEqual(["table orders", "column orders.sum"]));

test.each([
  ["a.ts", 'bus.publish("order.refunded", order);', "event order.refunded 1"],
  ["a.ts", 'import "kafkajs";\nproducer.send({ topic: "refunds", messages });', "event refunds 2"],
  ["a.go", 'import "nats"\nnc.Subscribe("order.paid", handle)', "event order.paid 2"],
  ["a.ts", "const order = createMachine({\n  initial: 'new',\n});", "machine order 1-3"],
  ["a.py", 'TRANSITIONS = {\n  "new": ["paid"],\n}', "machine TRANSITIONS 1-3"],
  ["a.ts", "async function pay() {\n  if (a) {\n    db.$transaction(async () => {\n    });\n}}", "transaction pay 3-4"],
  ["a.py", "@transaction.atomic\ndef pay():\n  pass", "transaction pay 1"],
  ["a.go", "func (s *S) Pay() {\n\ttx, err := s.db.BeginTx(ctx, nil)\n}", "transaction Pay 2"],
  ["A.java", "class A {\n  @Transactional\n  public void pay(Order o) {\n}}", "transaction pay 2"],
])("behaviour in %s: %j", (path, text, expected) => expect(read(path, text)).toEqual([expected]));

test.each([
  ["a.ts", '// bus.publish("order.paid")\nconst help = "call db.$transaction(fn)";'],
  ["a.py", '"""Use transaction.atomic here."""'],
  ["a.ts", 'store.subscribe("change", draw); emitter.emit("order.paid");'],
  ["a.ts", 'const transitions = { fade: { duration: 200 } }; db.transaction("store", "readonly");'],
  ["a.go", "// Code generated by sqlc. DO NOT EDIT.\nfunc a() { db.BeginTx(ctx, nil) }"],
  ["a.json", '{ "dependencies": { "swagger": "2.0.0" } }'],
  ["a.graphql", "type {{{"],
  ["a.sql", "SELECT * FROM orders;"],
])("nothing is declared in %s by %j", (path, text) => expect(read(path, text)).toEqual([]));

test("tests, fixtures, vendored and generated code are not read", () => {
  const others = ["test/a.sql", "a.test.ts", "fixtures/a.proto", "vendor/a.proto", "a.pb.go", "examples/a.py", "a.md"];
  const own = ["spec/openapi.yaml", "src/main/java/com/example/A.java", "db/a.sql"];
  expect([...others, ...own].filter(mayDeclare)).toEqual(own);
  expect(read("test/a.sql", SQL)).toEqual([]);
});

test.each([
  ["a.proto", "message A {\n"],
  ["a.thrift", "struct A {\n"],
])("the blocks of %s are read only so deep", (path, opening) => {
  expect(read(path, opening.repeat(20_000))).toHaveLength(32);
});
