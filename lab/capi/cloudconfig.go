package capi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const (
	cloudConfigHeader = "## template: jinja\n#cloud-config\n"
	joinFile          = "/run/kubeadm/kubeadm-join-config.yaml"
)

// readUserData reads a worker's user data from the Secret that the real bootstrap provider wrote.
// The lab generates the user data of the control plane itself.
func (r *round) readUserData(ctx context.Context, m *machine, owner string) (bootstrapSpec, error) {
	if m.group == "" {
		return r.userData(ctx, m)
	}
	stored, err := get[machineSpec](ctx, r.api, machines, owner)
	if err != nil {
		return bootstrapSpec{}, err
	}
	name := stored.Spec.Bootstrap.DataSecretName
	if name == "" {
		return bootstrapSpec{}, errors.New("waiting for the bootstrap data")
	}
	secret, err := r.api.client.CoreV1().Secrets(Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return bootstrapSpec{}, err
	}
	return parseCloudConfig(string(secret.Data["value"]))
}

// parseCloudConfig converts user data to the form that the lab's machines boot from. It rejects modules that they do not support.
func parseCloudConfig(text string) (data bootstrapSpec, err error) {
	var config struct {
		Files    json.RawMessage `json:"write_files"`
		Commands []string        `json:"runcmd"`
		Users    []struct {
			Name, Groups, Sudo string
			Keys               []string `json:"ssh_authorized_keys"`
		}
	}
	if !strings.HasPrefix(text, cloudConfigHeader) {
		return data, errors.New("the user data is no cloud-config")
	}
	err = yaml.UnmarshalStrict([]byte(text), &config)
	if err == nil {
		err = json.Unmarshal(config.Files, &data.Files)
	}
	if err != nil {
		return data, fmt.Errorf("the user data is not valid: %w", err)
	}
	join := slices.IndexFunc(config.Commands, func(line string) bool { return strings.HasPrefix(line, "kubeadm join --config "+joinFile) })
	if join < 0 {
		return data, errors.New("the user data runs no kubeadm join")
	}
	data.PreKubeadmCommands = config.Commands[:join]
	data.PostKubeadmCommands = config.Commands[join+1:]
	for _, user := range config.Users {
		data.Users = append(data.Users, bootstrapUser{Groups: user.Groups, SSHAuthorizedKeys: user.Keys})
	}
	var whole []byte
	for i := range data.Files {
		file := &data.Files[i]
		if file.Path == joinFile {
			whole, err = yaml.YAMLToJSON([]byte(file.Content))
			file.Content = ""
		}
		// Windows puts a path without a drive on the current one.
		if strings.HasPrefix(file.Path, "/") {
			file.Path = "C:" + file.Path
		}
	}
	err = errors.Join(err, json.Unmarshal(whole, &data.JoinConfiguration))
	data.JoinConfiguration.NodeRegistration.generated = string(whole)
	return data, err
}
