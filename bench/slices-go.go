// Prints what the Go package in the present folder defines, with the lines that go/types says refer to each.
package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
)

func main() {
	found, err := build.ImportDir(".", 0)
	if err != nil {
		log.Fatal(err)
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range append(found.GoFiles, found.TestGoFiles...) {
		file, err := parser.ParseFile(positions, name, nil, 0)
		if err != nil {
			log.Fatal(err)
		}
		files = append(files, file)
	}

	info := types.Info{Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: importer.ForCompiler(positions, "source", nil)}
	checked, err := config.Check(found.Name, positions, files, &info)
	if err != nil {
		log.Fatal(err)
	}

	place := func(at token.Pos) string {
		return fmt.Sprintf("%s:%d", positions.Position(at).Filename, positions.Position(at).Line)
	}
	uses := map[types.Object][]string{}
	for name, object := range info.Uses {
		uses[object] = append(uses[object], place(name.Pos()))
	}

	var symbols []map[string]any
	add := func(object types.Object, kind, owner string) {
		symbols = append(symbols, map[string]any{
			"name": object.Name(), "fullName": owner + object.Name(), "kind": kind, "own": place(object.Pos()),
			"path": positions.Position(object.Pos()).Filename, "expected": append([]string{}, uses[object]...),
		})
	}
	for _, name := range checked.Scope().Names() {
		switch object := checked.Scope().Lookup(name).(type) {
		case *types.Func:
			add(object, "function", "")
		case *types.TypeName:
			add(object, "type", "")
			if named, ok := object.Type().(*types.Named); ok && !object.IsAlias() {
				for index := 0; index < named.NumMethods(); index++ {
					add(named.Method(index), "method", name+".")
				}
				fields, _ := named.Underlying().(*types.Struct)
				for index := 0; fields != nil && index < fields.NumFields() && fields.Field(index).Pkg() == checked; index++ {
					add(fields.Field(index), "field", name+".")
				}
			}
		default:
			add(object, "variable", "")
		}
	}
	json.NewEncoder(os.Stdout).Encode(symbols)
}
