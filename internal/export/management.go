package export

import (
	"path"
	"strings"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
)

const managementFolder = "management"

// managementFiles puts the management cluster's objects in their own folder, which the top kustomization does not include.
func managementFiles(work *plan.Files) []File {
	if work == nil {
		return nil
	}
	files := append(objectFiles(work.Objects), lists.Map(work.Patches, patchFile)...)
	for i := range files {
		files[i].Path = path.Join(managementFolder, files[i].Path)
	}
	return files
}

func managementSteps(work *plan.Files, doc *readme) {
	for _, patch := range work.Patches {
		body := strings.ReplaceAll(patch.Instructions, "\n", "\n\n") + "\n\n" + howToPatch(patch, managementFolder)
		doc.addStep("On the management cluster, change "+patch.Edit.Object.String(), body)
	}
	if len(work.Objects) > 0 {
		doc.addStep("On the management cluster, create dormer's objects",
			"This is the only use of its kubeconfig; any steps above are for the workload cluster.\n\n    kubectl apply -k "+managementFolder)
	}
	doc.addStep("Wait for the nodes", work.Next)
}
