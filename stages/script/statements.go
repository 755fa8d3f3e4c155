package script

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// statements walks each statement and returns what they print.
func (a *analysis) statements(stmts []*syntax.Stmt, s scope) *flow {
	printed := make([]*flow, len(stmts))
	for i, stmt := range stmts {
		printed[i] = a.statement(stmt, s)
	}
	return join(printed...)
}

func (a *analysis) statement(stmt *syntax.Stmt, s scope) *flow {
	s.numeric, s.expansion = false, false
	s.stdout = &flow{hole: -1}
	outer := s
	for _, r := range stmt.Redirs {
		fed := a.redirect(r, outer)
		if r.N == nil && (r.Op == syntax.RdrIn || r.Op == syntax.WordHdoc || r.Hdoc != nil) {
			s.stdin = fed
		} else {
			s.stdin = join(s.stdin, fed) // other descriptors are not told apart from standard input
		}
	}
	s.stdout.receive(a.command(stmt.Cmd, s))
	return s.stdout
}

// redirect returns what the redirection gives the command to read.
func (a *analysis) redirect(r *syntax.Redirect, s scope) *flow {
	if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
		return a.hereDocument(r, s)
	}
	w := a.word(r.Word, bare, s)
	switch r.Op {
	case syntax.WordHdoc:
		return w.flow
	case syntax.DplIn, syntax.DplOut:
		a.demand(w.flow, asDescriptor)
	case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll:
		if !w.dynamic {
			a.targets = append(a.targets, w)
		}
	case syntax.RdrIn:
		a.mention(w)
		if w.stream {
			return w.flow
		}
	}
	return nil
}

func (a *analysis) hereDocument(r *syntax.Redirect, s scope) *flow {
	if r.Hdoc == nil {
		return nil
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		a.refuseWithin(r.Hdoc, quotedHereDocument)
		return nil
	}
	return a.word(r.Hdoc, hereDocument, s).flow
}

func (a *analysis) command(command syntax.Command, s scope) *flow {
	switch c := command.(type) {
	case *syntax.CallExpr:
		return a.call(c, s)
	case *syntax.BinaryCmd:
		left := a.statement(c.X, s)
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			s.stdin, left = left, nil
		}
		return join(left, a.statement(c.Y, s))
	case *syntax.Block:
		return a.statements(c.Stmts, s)
	case *syntax.Subshell:
		return a.statements(c.Stmts, s)
	case *syntax.IfClause:
		var printed *flow
		for ; c != nil; c = c.Else {
			printed = join(printed, a.statements(c.Cond, s), a.statements(c.Then, s))
		}
		return printed
	case *syntax.WhileClause:
		return join(a.statements(c.Cond, s), a.statements(c.Do, s))
	case *syntax.ForClause:
		a.loop(c.Loop, s)
		return a.statements(c.Do, s)
	case *syntax.CaseClause:
		return a.caseClause(c, s)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return a.statement(c.Stmt, s)
		}
	case *syntax.CoprocClause:
		return a.statement(c.Stmt, s)
	case *syntax.FuncDecl:
		if c.Name != nil {
			s.function, s.stdin = c.Name.Value, a.input(c.Name.Value)
			a.functions[s.function] = true
			a.output(s.function).receive(a.statement(c.Body, s))
		}
	case *syntax.DeclClause:
		a.declaration(c, s)
	case *syntax.TestClause:
		a.test(c.X, s)
	case *syntax.ArithmCmd:
		a.sum(c.X, arithmetic, s)
	case *syntax.LetClause:
		for _, x := range c.Exprs {
			a.sum(x, bare, s)
		}
	}
	return nil
}

func (a *analysis) loop(loop syntax.Loop, s scope) {
	switch l := loop.(type) {
	case *syntax.WordIter:
		items := flowOf(a.fields(l.Items, s))
		if !l.InPos.IsValid() {
			items = a.arguments(s.function)
		}
		a.variable(l.Name.Value).receive(items)
	case *syntax.CStyleLoop:
		for _, x := range []syntax.ArithmExpr{l.Init, l.Cond, l.Post} {
			a.sum(x, arithmetic, s)
		}
	}
}

func (a *analysis) caseClause(c *syntax.CaseClause, s scope) *flow {
	a.word(c.Word, bare, s)
	var printed *flow
	for _, item := range c.Items {
		for _, pattern := range item.Patterns {
			a.word(pattern, bare, s)
		}
		printed = join(printed, a.statements(item.Stmts, s))
	}
	return printed
}

// test walks the inside of [[ ]], and returns the flow of an operand.
func (a *analysis) test(expr syntax.TestExpr, s scope) *flow {
	switch x := expr.(type) {
	case *syntax.Word:
		w := a.word(x, bare, s)
		if !w.pattern {
			a.mention(w)
		}
		return w.flow
	case *syntax.ParenTest:
		a.test(x.X, s)
	case *syntax.UnaryTest:
		if operand := a.test(x.X, s); x.Op == syntax.TsVarSet || x.Op == syntax.TsRefVar {
			a.demand(operand, asName)
		}
	case *syntax.BinaryTest:
		switch x.Op {
		case syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr:
			s.numeric = true
		}
		left, right := a.test(x.X, s), a.test(x.Y, s)
		if s.numeric {
			a.demand(join(left, right), asNumber)
		} else if x.Op == syntax.TsReMatch {
			// The script's own pattern has vetted what it captures, much as a program would.
			a.variable("BASH_REMATCH").receive(linked(throughProgram, left))
		}
	}
	return nil
}

// sum walks an expression that the shell evaluates as arithmetic.
func (a *analysis) sum(expr syntax.ArithmExpr, q quoting, s scope) {
	s.numeric = true
	a.demand(a.operands(expr, q, s), asNumber)
}

func (a *analysis) operands(expr syntax.ArithmExpr, q quoting, s scope) *flow {
	switch x := expr.(type) {
	case *syntax.Word:
		return a.word(x, q, s).flow
	case *syntax.BinaryArithm:
		if target, ok := x.X.(*syntax.Word); ok && x.Op == syntax.Assgn && syntax.ValidName(target.Lit()) {
			return a.operands(x.Y, q, s) // what the variable held is not read
		}
		return join(a.operands(x.X, q, s), a.operands(x.Y, q, s))
	case *syntax.UnaryArithm:
		return a.operands(x.X, q, s)
	case *syntax.ParenArithm:
		return a.operands(x.X, q, s)
	}
	return nil
}
