package calico

import (
	"regexp"
	"slices"
	"strings"
)

// match is whether a selector picks a node. It is ordered, so that && is min and || is max.
type match int

const (
	no match = iota
	maybe
	yes
)

func (m match) not() match { return yes - m }

func matchOf(matches bool) match {
	if matches {
		return yes
	}
	return no
}

// nodeLabels are those of a node that may not exist yet.
type nodeLabels struct {
	known map[string]string
	// future is set if the kubelet or the cloud provider will add labels in the domains kubernetes.io and k8s.io.
	future bool
}

var kubernetesLabel = regexp.MustCompile(`(kubernetes|k8s)\.io/`)

func (l nodeLabels) test(key string, accepts func(value string) bool) match {
	value, exists := l.known[key]
	if !exists && l.future && kubernetesLabel.MatchString(key) {
		return maybe
	}
	return matchOf(exists && accepts(value))
}

var selectorToken = regexp.MustCompile(`"[^"]*"|'[^']*'|[\w./-]+|&&|\|\||[=!]=|\S`)

// selects evaluates an expression in Calico's selector language. One that it cannot parse gives maybe.
func selects(selector string, labels nodeLabels) match {
	e := &expression{tokens: selectorToken.FindAllString(selector, -1), labels: labels}
	if len(e.tokens) == 0 {
		return yes
	}
	result := e.or()
	if e.invalid || len(e.tokens) > 0 {
		return maybe
	}
	return result
}

type expression struct {
	tokens  []string
	labels  nodeLabels
	invalid bool
}

// accept consumes the tokens if they come next.
func (e *expression) accept(tokens ...string) bool {
	found := len(e.tokens) >= len(tokens) && slices.Equal(e.tokens[:len(tokens)], tokens)
	if found {
		e.tokens = e.tokens[len(tokens):]
	}
	return found
}

func (e *expression) expect(token string) { e.invalid = !e.accept(token) || e.invalid }

func (e *expression) next() string {
	if len(e.tokens) == 0 {
		e.invalid = true
		return ""
	}
	token := e.tokens[0]
	e.tokens = e.tokens[1:]
	return token
}

func (e *expression) quoted() string {
	token := e.next()
	if len(token) < 2 || token[0] != '"' && token[0] != '\'' {
		e.invalid = true
		return ""
	}
	return token[1 : len(token)-1]
}

func (e *expression) or() match {
	result := e.and()
	for e.accept("||") {
		result = max(result, e.and())
	}
	return result
}

func (e *expression) and() match {
	result := e.operand()
	for e.accept("&&") {
		result = min(result, e.operand())
	}
	return result
}

func (e *expression) operand() match {
	switch {
	case e.accept("!"):
		return e.operand().not()
	case e.accept("("):
		defer e.expect(")")
		return e.or()
	case e.accept("all", "(", ")"):
		return yes
	case e.accept("has", "("):
		defer e.expect(")")
		return e.labels.test(e.next(), func(string) bool { return true })
	}
	return e.comparison(e.next())
}

func (e *expression) comparison(key string) match {
	compare := func(matches func(value, operand string) bool) match {
		operand := e.quoted()
		return e.labels.test(key, func(value string) bool { return matches(value, operand) })
	}
	equal := func(value, operand string) bool { return value == operand }
	switch {
	case e.accept("=="):
		return compare(equal)
	case e.accept("!="):
		return compare(equal).not()
	case e.accept("contains"):
		return compare(strings.Contains)
	case e.accept("starts", "with"):
		return compare(strings.HasPrefix)
	case e.accept("ends", "with"):
		return compare(strings.HasSuffix)
	case e.accept("in", "{"):
		return e.inSet(key)
	case e.accept("not", "in", "{"):
		return e.inSet(key).not()
	}
	e.invalid = true
	return maybe
}

func (e *expression) inSet(key string) match {
	var values []string
	for !e.invalid && !e.accept("}") {
		values = append(values, e.quoted())
		e.accept(",")
	}
	return e.labels.test(key, func(value string) bool { return slices.Contains(values, value) })
}
