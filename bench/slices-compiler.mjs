// Asks the TypeScript compiler which symbols a project has, and what refers to them.
import { writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { SyntaxKind } from "typescript/ast";
import { API } from "typescript/sync";

const OUTERMOST = {
  [SyntaxKind.FunctionDeclaration]: "function",
  [SyntaxKind.ClassDeclaration]: "class",
  [SyntaxKind.InterfaceDeclaration]: "type",
  [SyntaxKind.TypeAliasDeclaration]: "type",
  [SyntaxKind.EnumDeclaration]: "type",
  [SyntaxKind.VariableDeclaration]: "variable",
};
const METHODS = [SyntaxKind.MethodDeclaration, SyntaxKind.MethodSignature];

const lineOf = (node) => node.getSourceFile().getLineAndCharacterOfPosition(node.getStart()).line + 1;
const isNamed = ({ name }) => name?.kind === SyntaxKind.Identifier;

function membersOf(node) {
  if (node.kind === SyntaxKind.TypeAliasDeclaration || node.kind === SyntaxKind.ParenthesizedType)
    return membersOf(node.type);
  return node.types ? node.types.flatMap(membersOf) : [...(node.members ?? [])];
}

/** Whatever a file declares at its top level, and the members of its classes, interfaces, enums and object types. */
function symbolsIn(file, path) {
  const outermost = file.statements.flatMap((each) => [...(each.declarationList?.declarations ?? [each])]);
  const symbols = outermost
    .filter((node) => OUTERMOST[node.kind] && isNamed(node))
    .flatMap((node) => [
      { node, kind: OUTERMOST[node.kind], fullName: node.name.text },
      ...membersOf(node)
        .filter(isNamed)
        .map((member) => ({
          node: member,
          kind: METHODS.includes(member.kind) ? "method" : "field",
          fullName: `${node.name.text}.${member.name.text}`,
        })),
    ]);
  return symbols
    .filter(({ fullName }, index) => symbols.findIndex((other) => other.fullName === fullName) === index)
    .map(({ node, kind, fullName }) => ({ node: node.name, name: node.name.text, kind, fullName, path }));
}

/** `choose` picks from all the symbols. Each comes back with its own line and those that refer to it, as `path:line`. */
export function referencesByCompiler(root, paths, choose) {
  const config = join(root, "tsconfig.json");
  const compilerOptions = { strict: true, target: "esnext", module: "preserve", skipLibCheck: true, noEmit: true };
  writeFileSync(config, JSON.stringify({ compilerOptions, files: paths }));

  const api = new API({ cwd: root });
  try {
    const project = api.createSnapshot({ openProjects: [config] }).getConfiguredProject(config);
    const all = paths.flatMap((path) => symbolsIn(project.program.getSourceFile(join(root, path)), path));
    const placeOf = (node) => `${relative(root, node.getSourceFile().fileName)}:${lineOf(node)}`;

    return choose(all).map(({ node, ...symbol }) => {
      const entries = project.languageService.getReferencedSymbolsForNode(node, node.getStart());
      const handles = entries.flatMap(({ references }) => references).filter(({ path }) => path.startsWith(root));
      return { ...symbol, own: placeOf(node), expected: handles.map((handle) => placeOf(handle.resolve(project))) };
    });
  } finally {
    api.close();
  }
}
