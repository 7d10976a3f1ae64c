import { at, entriesOf, readData } from "../../evidence/project/data.ts";
import { unique } from "../../evidence/project/files.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";

export const MANIFEST =
  /^(package\.json|pyproject\.toml|setup\.py|requirements\.txt|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|Gemfile|composer\.json|mix\.exs|.+\.csproj)$/;

const LANGUAGES: Readonly<Record<string, RegExp>> = {
  TypeScript: /(?<!\.d)\.[cm]?tsx?$/,
  JavaScript: /\.[cm]?jsx?$/,
  Python: /\.py$/,
  Go: /\.go$/,
  Rust: /\.rs$/,
  Java: /\.java$/,
  Kotlin: /\.kt$/,
  Scala: /\.scala$/,
  Ruby: /\.rb$/,
  PHP: /\.php$/,
  Elixir: /\.ex$/,
  "C#": /\.cs$/,
  Swift: /\.swift$/,
  C: /\.c$/,
  "C++": /\.(cc|cpp|cxx)$/,
};

/** What shapes a service, by the names of the packages that bring it. */
const FRAMEWORKS: Readonly<Record<string, string>> = {
  "Next.js": "next",
  NestJS: "@nestjs/core",
  React: "react",
  Vue: "vue",
  Angular: "@angular/core",
  Svelte: "svelte",
  Express: "express",
  Fastify: "fastify",
  Hono: "hono",
  Django: "django",
  Flask: "flask",
  FastAPI: "fastapi",
  Rails: "rails",
  Laravel: "laravel/framework",
  Spring: "org.springframework.boot",
  Phoenix: "phoenix",
  Gin: "gin-gonic/gin",
  Axum: "axum",
  gRPC: "@grpc/grpc-js grpcio google.golang.org/grpc tonic",
  GraphQL: "graphql graphene strawberry-graphql 99designs/gqlgen",
  Prisma: "@prisma/client",
  TypeORM: "typeorm",
  SQLAlchemy: "sqlalchemy",
  PostgreSQL: "pg postgres psycopg psycopg2 psycopg2-binary asyncpg jackc/pgx lib/pq",
  MySQL: "mysql mysql2 pymysql mysqlclient go-sql-driver/mysql",
  MongoDB: "mongodb mongoose pymongo",
  Redis: "redis ioredis redis/go-redis",
  Kafka: "kafkajs kafka-python confluent-kafka segmentio/kafka-go ibm/sarama spring-kafka",
  RabbitMQ: "amqplib pika rabbitmq/amqp091-go",
  Celery: "celery",
};

const MAX_STACK = 6;
/** A language with less than this share of the files is that of a few scripts. */
const MIN_SHARE = 0.2;

export function isCode(path: string): boolean {
  return Object.values(LANGUAGES).some((ending) => ending.test(path));
}

/** The languages of `paths`, the commonest first. */
function languagesOf(paths: readonly string[]): string[] {
  const counts = Object.entries(LANGUAGES).map(([name, ending]) => ({
    name,
    count: paths.filter((path) => ending.test(path)).length,
  }));
  const total = counts.reduce((sum, { count }) => sum + count, 0);
  const used = counts.filter(({ count }) => count > 0 && count >= total * MIN_SHARE);
  return used.sort((a, b) => b.count - a.count).map(({ name }) => name);
}

/** The languages of `paths`, and the frameworks that the manifests in `folder` depend on. */
export function stackOf(files: ProjectFiles, folder: string, paths: readonly string[]): string[] {
  const manifests = files.list(folder).filter((name) => MANIFEST.test(name));
  const packages = new Set(manifests.flatMap((name) => packagesIn(files, within(folder, name))));
  const frameworks = Object.entries(FRAMEWORKS).flatMap(([name, signs]) =>
    signs.split(" ").some((sign) => packages.has(sign)) ? name : [],
  );
  return unique([...languagesOf(paths), ...frameworks]).slice(0, MAX_STACK);
}

/** Outside JSON, each word that starts a line or a string, which is where every format puts a package's name. */
function packagesIn(files: ProjectFiles, manifest: string): string[] {
  if (manifest.endsWith(".json")) {
    const data = readData(files, manifest);
    return ["dependencies", "require"].flatMap((key) => entriesOf(at(data, key)).map(([name]) => name));
  }

  const text = (files.read(manifest) ?? "").toLowerCase().replace(/#.*|.*\/\/ indirect/g, "");
  return [...text.matchAll(/(?:^[ \t]*(?:require )?|["'>]|\{:)([\w./-]+)(?![\w./-]| [a-u])/gm)].map(([, name = ""]) =>
    name.replace(/^github\.com\/|\/v\d+$/g, ""),
  );
}
