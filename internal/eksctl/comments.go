package eksctl

import "dormer.dev/dormer/internal/config"

// comments explain the fields of a converted file that a user of eksctl would not expect.
var comments = config.Comments{
	"pools": {Above: "The Windows pools. dormer does not change a pool that is not listed here."},
	"pools.taints": {
		Above: "With no taint, every workload needs a nodeSelector. dormer's own default is " + config.DefaultTaint + ".",
	},
	"pools.eks.publicSubnets":  {Above: "Remove this line to use private subnets."},
	"pools.eks.ssm":            {Above: "Lets Session Manager reach the nodes."},
	"pools.eks.disablePodIMDS": {Above: "With false, every pod can use its node's IAM role. dormer's own default is true."},
	"eks.connect":              {Above: "dormer connects with your AWS credentials, and needs no kubeconfig."},
	"eks.new":                  {Above: "Lets apply create the cluster if it does not exist."},
	"eks.linuxPools":           {Above: "Managed node groups with Amazon Linux 2023."},
}

// Render returns a translated configuration as a dormer.yaml. header is the comment on its first line.
func Render(c *config.Config, header string) (string, error) {
	return config.Document{Config: *c, Header: header, Comments: comments}.Render()
}
