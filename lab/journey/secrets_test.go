package journey

// canary is planted wherever people keep secrets. Its base64 is looked for too.
const canary, encodedCanary = "canary-s3cr3t", "Y2FuYXJ5LXMzY3Iz"

// secrets lists what no command of any journey may print.
func (w *world) secrets() []string {
	secrets := []string{canary, encodedCanary, "PRIVATE KEY", "k8s-aws-v1.", "lab-dummy-secret"}
	if w.Lab == nil {
		return secrets
	}
	return append(secrets, w.Tokens()...)
}
