SCENARIO ?= kubeadm
BINDIR ?= $(shell go env GOPATH)/bin
DORMER_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/dormer/tools
export DORMER_TOOLS
export CGO_ENABLED = 0

.PHONY: build install dist test test-wine lint bench demo lab picture

build:
	go build -o bin/dormer ./cmd/dormer

install:
	go build -buildvcs=true -ldflags='-s -w' -o '$(BINDIR)/dormer' ./cmd/dormer
	ln -sf dormer '$(BINDIR)/kubectl-dormer'

dist:
	rm -rf dist
	GOFLAGS=-trimpath go run ./release

# A journey waits for about half its time, so four at once keep two cores busy.
test:
	@scripts/tools.sh lab helm3 aws terraform 1.34 1.33 1.29
	go test -vet=off -parallel 4 -timeout 80m ./...

# Needs Debian's wine and binutils-mingw-w64-x86-64.
test-wine:
	go test -count=1 -timeout 30m -tags wine ./lab/wine

# The linter's cache holds absolute paths, so one shared between checkouts reports on the wrong files.
lint:
	@scripts/tools.sh lint
	go vet ./...
	GOLANGCI_LINT_CACHE=$(CURDIR)/bin/lint-cache $(DORMER_TOOLS)/lint/bin/golangci-lint run

# PARTS picks from: size start-up hosts 3000 30000 30000-yaml 150000. The default is all but the last two.
bench:
	@scripts/tools.sh lab 1.34
	@go build -o bin/lab ./lab/cmd/lab
	@bin/lab bench $(PARTS)

demo:
	@scripts/tools.sh lab aws terraform 1.34 1.33
	@go build -o bin/lab ./lab/cmd/lab
	@bin/lab demo $(SCENARIO)

lab:
	@scripts/tools.sh lab aws 1.34 1.33
	@go build -o bin/lab ./lab/cmd/lab
	@bin/lab up $(SCENARIO)

picture:
	@scripts/tools.sh lab 1.34
	@go build -o bin/lab ./lab/cmd/lab
	@bin/lab picture
