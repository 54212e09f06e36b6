# perfgate's gate on its own speed:  perfgate run --policy config/self.yml
version: 1
threshold: 5%
build: make -j2 && tests/bench/self-inputs build/inputs
overlay: [tests/bench/self-inputs]
ignore: ["*.md", "tests/e2e/**", "tests/unit/**", "tests/fuzz/**", "ci/recipes/**"]
always: [Makefile, "gate/base/**", "gate/model/**", "gate/cli/**"]

benchmarks:
  check:
    run: build/perfgate check --policy build/inputs/policy.yml
    paths: ["gate/policy/**"]
  read:
    run: build/perfgate read --json build/inputs/go.txt
    paths: ["gate/harness/**"]
  trend:
    run: build/perfgate trend build/inputs/series.csv
    paths: ["gate/stats/**", "gate/verdict/**", "gate/history/**"]
  report:
    run: build/perfgate report build/inputs/2000 --format html
    paths: ["gate/report/**"]
    metrics:
      memory: {threshold: 10%, floor: 1MiB}
