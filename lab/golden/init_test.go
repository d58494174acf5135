package golden

import (
	"regexp"
	"testing"

	"dormer.dev/dormer/internal/config"
)

// Each example that init comments out must be at the right place: without its "# ", it is a known field of the right type.
func TestTheExamplesOfInitAreValidFields(t *testing.T) {
	example := regexp.MustCompile(`(?m)^( *)# ((?: *- | *)[a-z]\w*:(?: |$))`)
	for line, c := range map[string]struct{ scenario, want string }{
		"init":                                      {"recorded/flannel-applied", "\n    hosts:"},
		"init --managed-elsewhere awsAuth":          {"recorded/eks-aws-auth-fresh", "\n      reservedMemory: 2Gi"},
		"init --new --eks-cluster shop":             {"recorded/eks-aws-auth-fresh", "\n    logRetentionDays: 90"},
		"init --azure-cluster fleet/myazurecluster": {"recorded/azure-applied", "\n      image: {id:"},
	} {
		t.Run(line, func(t *testing.T) {
			u := userOf(t, c.scenario, "")
			written := u.runs(line + " -f -").stdout
			if _, err := config.Parse("dormer.yaml", []byte(written)); err != nil {
				t.Fatalf("%v in\n%s", err, written)
			}
			uncommented := example.ReplaceAllString(written, "$1$2")
			u.finds(uncommented, c.want)
			// Some examples exclude each other, or are placeholders, so validation may still fail.
			_, err := config.Parse("dormer.yaml", []byte(uncommented))
			if err != nil && regexp.MustCompile("not valid YAML|unknown field|must be a (list|mapping|single)|already set").
				MatchString(err.Error()) {
				t.Errorf("%v in\n%s", err, uncommented)
			}
		})
	}
}

func TestInitRefusesABadFlagOnEveryPlatform(t *testing.T) {
	u := userOf(t, "recorded/flannel-applied", "")
	u.isRefused("init -f - --windows 2016", "--windows 2016: use 2019, 2022 or 2025")
	u.isRefused("init -f - --size -1", "size -1")
	u.isRefused("init -f - --instance-type m5", "instanceTypes")
	u.isRefused("init -f - --managed-elsewhere typo", "managedElsewhere")
}

func TestInitRefusesMachinesThatThePlatformWouldNotUse(t *testing.T) {
	const newOnAzure = "--new --azure-cluster fleet/myazurecluster"
	for flags, c := range map[string]struct{ fixture, want string }{
		"--size 3":                                 {"flannel-applied", "use --host"},
		"--instance-type c7i.xlarge":               {"flannel-applied", "use --host"},
		newOnAzure + " --host 127.0.0.1":           {"azure-new-fresh", "use --size"},
		newOnAzure + " --instance-type c7i.xlarge": {"azure-new-fresh", "azure.vmSize"},
	} {
		t.Run(flags, func(t *testing.T) { userOf(t, "recorded/"+c.fixture, "").isRefused("init -f - "+flags, c.want) })
	}
}

func TestInitForANewClusterIgnoresTheContext(t *testing.T) {
	u := userOf(t, "recorded/eks-aws-auth-fresh", "")
	u.finds(u.runs("init -f - --new --eks-cluster shop --context other").stdout, "cluster: shop")
}

func TestAnAWSProfileDoesNotChangeWhatIsMirrored(t *testing.T) {
	u := userOf(t, "recorded/flannel-applied", "")
	u.finds(u.runs("mirror --profile unused").stdout, "containerd")
}
