package journey

const (
	serverCore   = "mcr.microsoft.com/windows/servercore:ltsc"
	privateProbe = "--linux-image registry.example.com/agnhost:1"
)
