package sim

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

const accountFolder = "/var/run/secrets/kubernetes.io/serviceaccount"

// Container is the environment in which a Program runs.
type Container struct {
	Spec corev1.Container
	Pod  *corev1.Pod
	// Command is the whole command line, without the image's own entry point.
	Command []string
	Env     map[string]string
	// Files has the files of the mounted ConfigMaps, Secrets and service account, by path.
	Files map[string]string
	Stack *Stack
	Log   *Log

	kubelet   *Kubelet
	emptyDirs []string
}

// Program runs until it is done or ctx ends. An error is exit status 1.
type Program func(ctx context.Context, c *Container) error

func (w *podWorker) newContainer(ctx context.Context, spec corev1.Container, stack *Stack) (*Container, error) {
	k := w.kubelet
	c := &Container{
		Spec: spec, Pod: w.pod, Command: slices.Concat(spec.Command, spec.Args), Stack: stack,
		Env: map[string]string{}, Files: map[string]string{}, Log: w.logs[spec.Name], kubelet: k,
	}
	if err := c.checkUser(); err != nil {
		return nil, err
	}
	fields := map[string]string{
		"spec.nodeName": k.Node.Name, "status.hostIP": k.Machine.IP, "metadata.name": w.pod.Name, "metadata.namespace": w.pod.Namespace,
	}
	for _, variable := range spec.Env {
		c.Env[variable.Name] = variable.Value
		if variable.ValueFrom != nil && variable.ValueFrom.FieldRef != nil {
			c.Env[variable.Name] = fields[variable.ValueFrom.FieldRef.FieldPath]
		}
	}
	for _, mount := range spec.VolumeMounts {
		volume := w.pod.Spec.Volumes[slices.IndexFunc(w.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if err := c.mount(ctx, volume, mount.MountPath); err != nil {
			return nil, fmt.Errorf("MountVolume.SetUp failed for volume %q: %w", volume.Name, err)
		}
	}
	return c, nil
}

func (c *Container) mount(ctx context.Context, volume corev1.Volume, folder string) error {
	core := c.kubelet.client.CoreV1()
	switch {
	case volume.ConfigMap != nil:
		configMap, err := core.ConfigMaps(c.Pod.Namespace).Get(ctx, volume.ConfigMap.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for key, content := range configMap.Data {
			c.Files[path.Join(folder, key)] = content
		}
	case volume.Secret != nil:
		secret, err := core.Secrets(c.Pod.Namespace).Get(ctx, volume.Secret.SecretName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for key, content := range secret.Data {
			c.Files[path.Join(folder, key)] = string(content)
		}
	case volume.EmptyDir != nil:
		c.emptyDirs = append(c.emptyDirs, folder)
	case volume.Projected != nil && folder == accountFolder:
		request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
			BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: c.Pod.Name, UID: c.Pod.UID},
		}}
		request, err := core.ServiceAccounts(c.Pod.Namespace).CreateToken(ctx, c.Pod.Spec.ServiceAccountName, request, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		c.Files[folder+"/token"] = request.Status.Token
		c.Files[folder+"/ca.crt"] = string(c.kubelet.Config.CAData)
	}
	return nil
}

// checkUser enforces runAsNonRoot. It assumes that every image's default user is root or ContainerAdministrator.
func (c *Container) checkUser() error {
	pod := ptr.Deref(c.Pod.Spec.SecurityContext, corev1.PodSecurityContext{})
	own := ptr.Deref(c.Spec.SecurityContext, corev1.SecurityContext{})
	if !ptr.Deref(own.RunAsNonRoot, ptr.Deref(pod.RunAsNonRoot, false)) {
		return nil
	}
	if c.kubelet.Machine.OS == corev1.Linux && ptr.Deref(own.RunAsUser, ptr.Deref(pod.RunAsUser, 0)) == 0 {
		return errors.New("container has runAsNonRoot and image will run as root")
	}
	user := ptr.Deref(c.WindowsOptions().RunAsUserName, "ContainerAdministrator")
	if c.kubelet.Machine.OS == corev1.Windows && strings.EqualFold(user, "ContainerAdministrator") {
		return errors.New("container's runAsUserName (ContainerAdministrator) " +
			"which will be regarded as root identity and will break non-root policy")
	}
	return nil
}

// WindowsOptions are the container's own, or else its pod's.
func (c *Container) WindowsOptions() corev1.WindowsSecurityContextOptions {
	if own := c.Spec.SecurityContext; own != nil && own.WindowsOptions != nil {
		return *own.WindowsOptions
	}
	return ptr.Deref(ptr.Deref(c.Pod.Spec.SecurityContext, corev1.PodSecurityContext{}).WindowsOptions, corev1.WindowsSecurityContextOptions{})
}

func (c *Container) ready() bool {
	probe := c.Spec.ReadinessProbe
	return probe == nil || probe.TCPSocket == nil || c.Stack.listening(Port{corev1.ProtocolTCP, probe.TCPSocket.Port.IntValue()})
}

// inCluster returns a client configuration that authenticates as the pod's service account.
func (c *Container) inCluster() *rest.Config {
	config := rest.AnonymousClientConfig(c.kubelet.Config)
	config.BearerToken = c.Files[accountFolder+"/token"]
	return config
}

func programOf(runtime Runtime, c *Container) Program {
	if program := runtime.Program(c); program != nil {
		return program
	}
	if isPowerShell(c) {
		return powerShell
	}
	if strings.Contains(c.Spec.Image, "agnhost") {
		return agnhost
	}
	return serveDeclaredPorts
}

// serveDeclaredPorts stands in for any application, CoreDNS included.
func serveDeclaredPorts(ctx context.Context, c *Container) error {
	for _, port := range c.Spec.Ports {
		stop, err := c.Stack.Listen(Port{port.Protocol, int(port.ContainerPort)}, 1)
		if err != nil {
			return err
		}
		defer stop()
	}
	<-ctx.Done()
	return nil
}
