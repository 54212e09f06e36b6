# A starting policy for Go.
version: 1
threshold: 5%
ignore: ["*.md", "docs/**"]

# Fills the build cache, and makes a compiler error a failed build.
build: go test -run '^$' ./...

benchmarks:
  go:
    # -run '^$' leaves the tests out. A row's figure is the median of the three short counts.
    run: go test -run '^$' -bench . -benchtime 20ms -count 3 -benchmem ./...
    harness: go
    metrics:
      allocs: {} # gated too: it does not depend on the machine
