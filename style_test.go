package dormer_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"testing"
)

// sideEffectsInHeaders finds the if and switch statements whose header assigns or calls. A header may only declare variables.
func sideEffectsInHeaders(file *ast.File) (found []token.Pos) {
	ast.Inspect(file, func(node ast.Node) bool {
		var header ast.Stmt
		switch statement := node.(type) {
		case *ast.IfStmt:
			header = statement.Init
		case *ast.SwitchStmt:
			header = statement.Init
		}
		assignment, isAssignment := header.(*ast.AssignStmt)
		if header != nil && (!isAssignment || assignment.Tok != token.DEFINE) {
			found = append(found, header.Pos())
		}
		return true
	})
	return found
}

func TestNoHeaderHasASideEffect(t *testing.T) {
	positions := token.NewFileSet()
	for _, name := range goFiles(t) {
		file, err := parser.ParseFile(positions, name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, at := range sideEffectsInHeaders(file) {
			t.Errorf("%s: move this statement to a line of its own", positions.Position(at))
		}
	}
}

func TestASideEffectInAHeaderIsFound(t *testing.T) {
	for statement, want := range map[string]int{
		"if x = 1; ok {}": 1, "if f(); ok {}": 1, "if ok {} else if x++; ok {}": 1, "switch x = 1; {}": 1, "if err := f(); err != nil {}": 0,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func f() { "+statement+" }", 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(sideEffectsInHeaders(file)); got != want {
			t.Errorf("%s has %d side effects, want %d", statement, got, want)
		}
	}
}
