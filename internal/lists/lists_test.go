package lists

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOrderIsKeptAndTheInputIsNotChanged(t *testing.T) {
	items := strings.Fields("bb a cc a")
	for _, c := range []struct {
		got  []string
		want string
	}{
		{Where(items, func(s string) bool { return s != "a" }), "bb cc"},
		{Map(items, strings.ToUpper), "BB A CC A"},
		{Unique(items), "bb a cc"},
		{SortedSet(items), "a bb cc"},
		{Distinct(items, func(s string) string { return s[1:] }), "b c"},
		{Without(items, "a", "cc"), "bb"},
		{AppendNew(items, "cc"), "bb a cc a"},
		{AppendNew(items, "d"), "bb a cc a d"},
		{items, "bb a cc a"},
	} {
		if got := strings.Join(c.got, " "); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	if diff := cmp.Diff([][]string{{"bb", "cc"}, {"a", "a"}}, GroupBy(items, func(s string) int { return len(s) })); diff != "" {
		t.Error(diff)
	}
}

func TestFindPointsIntoTheList(t *testing.T) {
	items := []int{1, 2, 2}
	if Find(items, func(n *int) bool { return *n == 2 }) != &items[1] || Find(items, func(n *int) bool { return *n == 3 }) != nil {
		t.Error("want the first match itself, and nil if there is none")
	}
}

func TestAnEmptyResultIsNil(t *testing.T) {
	if Where([]string{"a"}, func(string) bool { return false }) != nil || Map([]string{}, strings.ToUpper) != nil {
		t.Error("an empty result is not nil")
	}
}

func TestLookupAndFirstReturnTheFirstMatchOrZero(t *testing.T) {
	items := []int{1, 4, 2}
	for above, want := range map[int]int{1: 4, 4: 0} {
		match := func(n int) bool { return n > above }
		if got, found := Lookup(items, match); got != want || found != (want != 0) {
			t.Errorf("Lookup above %d returns %d and %t, want %d", above, got, found, want)
		}
		if got := First(items, match); got != want {
			t.Errorf("First above %d returns %d, want %d", above, got, want)
		}
	}
}
