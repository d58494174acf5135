package ownership

import (
	"slices"
	"strings"
	"testing"
	"time"

	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
)

// withRecords has a RuntimeClass for each record, oldest first. A record is OWNER:POOLS, with "!" after an owner that its file
// states. An empty one is a class without a record.
func withRecords(records []string) *snapshot.Snapshot {
	s := &snapshot.Snapshot{}
	for i, record := range records {
		owner, pools, _ := strings.Cut(record, ":")
		owner, named := strings.CutSuffix(owner, "!")
		meta := metav1.ObjectMeta{
			Name: "windows-2022-" + owner, CreationTimestamp: metav1.NewTime(time.Unix(int64(i+1), 0)),
			Annotations: map[string]string{ownerAnnotation: owner, poolsAnnotation: pools},
		}
		if named {
			meta.Annotations[namedAnnotation] = "true"
		}
		s.Own = append(s.Own, cluster.Own(cluster.RuntimeClasses, &nodev1.RuntimeClass{ObjectMeta: meta}))
	}
	return s
}

func TestFindOwners(t *testing.T) {
	const noFile = "(no file)"
	for name, test := range map[string]struct {
		records []string
		// existing, listed and others are pools, separated by spaces.
		existing, listed, owner string

		names, others, sharedBy string
		refused                 bool
	}{
		"a fresh cluster":                {listed: "a", names: "default"},
		"no records, one pool deleted":   {records: []string{""}, existing: "a old", listed: "a", names: "default"},
		"no records, every pool deleted": {records: []string{""}, existing: "a", names: "default"},
		"no records, a second file":      {records: []string{""}, existing: "a", listed: "b", names: "b", others: "a", sharedBy: "default"},
		"no records, a file names its pool": {
			records: []string{""}, existing: "a b", listed: "b", owner: "x", names: "x", others: "a", sharedBy: "default",
		},
		"no records, a file names all": {records: []string{""}, existing: "a", listed: "a", owner: "x", refused: true},
		"a first file without nodes":   {records: []string{"default:a"}, listed: "b", names: "b", others: "a", sharedBy: "default"},
		"a file with no pools":         {records: []string{"default:a"}, existing: "a", others: "a", sharedBy: "default"},
		"the first of two":             {records: []string{"default:a", "b:b"}, listed: "a c", names: "default", others: "b"},
		"the first pool has left":      {records: []string{"default:a", "b:c"}, listed: "c", names: "b", others: "a", sharedBy: "default"},
		"its name is taken": {
			records: []string{"default:a", "b:c"}, listed: "b", names: "b-2", others: "a c", sharedBy: "default",
		},
		"a pool named default": {
			records: []string{"default:a"}, listed: "default", names: "default-2", others: "a", sharedBy: "default",
		},
		"its pool was removed":            {records: []string{"default:a", "b:"}, listed: "b", names: "b", others: "a", sharedBy: "default"},
		"the only pool was replaced":      {records: []string{"default:"}, listed: "b", names: "default"},
		"the first file came back":        {records: []string{"b:b", "default:a"}, listed: "a", names: "default", others: "b", sharedBy: "b"},
		"pools of two owners":             {records: []string{"default:a", "b:b"}, listed: "a b", refused: true},
		"two files are joined":            {records: []string{"default:a", "b:b"}, listed: "a b", owner: "default", names: "default b"},
		"a named file is not joined":      {records: []string{"default:a", "b!:b"}, listed: "a b", owner: "default", refused: true},
		"part of a file is not joined":    {records: []string{"default:a", "b:b,c"}, listed: "a b", owner: "default", refused: true},
		"the same pool as a named file":   {records: []string{"x!:a"}, listed: "a", refused: true},
		"the same pool, in a named file":  {records: []string{"default:a,b"}, existing: "a b", listed: "a", owner: "x", refused: true},
		"a named file replaces its pools": {records: []string{"x!:a"}, listed: "b", owner: "x", names: "x"},
		"no file, and one owner":          {records: []string{"default:", "x!:a"}, listed: noFile, names: "x default"},
		"no file, and two owners":         {records: []string{"default:a", "b:b"}, listed: noFile, others: "a b", sharedBy: "default"},
	} {
		t.Run(name, func(t *testing.T) {
			c := config.Empty()
			if test.listed != noFile {
				c.Owner, c.Pools = test.owner, []config.Pool{}
				for pool := range strings.FieldsSeq(test.listed) {
					c.Pools = append(c.Pools, config.Pool{Name: pool})
				}
			}
			owners, p := FindOwners(withRecords(test.records), c, plan.State{}, strings.Fields(test.existing)), plan.New()
			owners.RefuseConflicts(p)
			if refused := p.Refusal() != nil; refused != test.refused {
				t.Fatalf("refused = %t, want %t: %v", refused, test.refused, p.Refusal())
			}
			if test.refused {
				return
			}
			others := slices.DeleteFunc([]string{"a", "b", "c", "old"}, func(pool string) bool { return !owners.BelongsToAnother(pool) })
			got := [3]string{strings.Join(owners.Names(), " "), strings.Join(others, " "), owners.SharedBy()}
			if want := [3]string{test.names, test.others, test.sharedBy}; got != want {
				t.Errorf("names, others' pools and shared objects' owner = %q, want %q", got, want)
			}
		})
	}
}

func TestEksctlsFileIsToldToConvert(t *testing.T) {
	c, p := &config.Config{Origin: config.EksctlFile, Pools: []config.Pool{{Name: "a"}}}, plan.New()
	FindOwners(withRecords([]string{"x!:a"}), c, plan.State{}, nil).RefuseConflicts(p)
	if len(p.Blockers) != 1 || !strings.Contains(p.Blockers[0].Fix, "`dormer init --from` or --dry-run, and set `owner: x` there") {
		t.Errorf("want one refusal that says how to get a file with an owner, got %v", p.Blockers)
	}
}
