#!/usr/bin/env bats
# Compiled harnesses, row by row, with the real tools. `make bench-row-traps` has the other
# projects of fixtures/harness/rows, and their subtler rows.

load helpers

setup_file() {
    export GOCACHE=$BATS_FILE_TMPDIR/go-cache
}

setup() {
    enter_sandbox
    new_repository
}

# project NAME [LINE...]: commits the fixture, and then its change. Only a plain change is red.
project() {
    cp -r "$PROJECT/fixtures/harness/rows/$1/." .
    printf '%s\n' "    env: {MARK: $BATS_TEST_TMPDIR/ran}" '    threshold: 90%' '    rounds: 3' \
        '    rows: {"*Disabled*": {enabled: false}, "*Trap*": {enabled: false}}' "${@:2}" \
        'confidence: 50%' 'explain: 0s' >>perfgate.yml
    commit
    git grep -lz CHANGED | xargs -0 sed -i -E 's/(CHANGED(: u64)?) = 0/\1 = 1/'
    commit
}

row() {
    echo "(.benchmarks[] | select(.name | contains(\"$1\")))"
}

expect_the_usual_rows() {
    expect_status 1
    expect_json "$(row Steady).verdict == \"green\""
    expect_json "$(row Slower).status == \"regressed\""
    expect_json "$(row Sleeps) | .status == \"regressed\" and (.pairing_reason | contains(\"CPU\") | not)"
    expect_no_output measured_whole
    [[ ! -e $BATS_TEST_TMPDIR/ran ]]
}

@test "Go: past go test, each sub-benchmark by itself, and a sleep is red" {
    project go
    gate run --all --json --jobs 2
    expect_the_usual_rows
    expect_json "[$(row Steady).name] | map(sub(\".*Benchmark\"; \"\")) == [\"Steady/one\", \"Steady/two_(a+b)\"]"
    expect_json "$(row Sleeps).metrics[0].candidate | . > 0.004 and . < 1"
}

# bats test_tags=slow
@test "Google Benchmark: each row by itself, and a sleep is red" {
    project google-benchmark
    gate run --all --json
    expect_the_usual_rows
    expect_json "[$(row Steady).name] == [\"rows/Steady/1\", \"rows/Steady/10\"]"
    expect_json "$(row Quits).status == \"failed\""
}

@test "--fail-fast leaves the later benchmarks out, without a verdict" {
    write perfgate.yml 'benchmarks:' '  first: {run: cat figures.txt, harness: plain}' \
        '  second: {run: cat figures.txt, harness: plain}'
    write figures.txt 'latency 100 ms'
    commit
    candidate figures.txt 'latency 200 ms'
    gate run --json --fail-fast
    expect_status 1
    expect_json '[.benchmarks[].verdict] == ["red", "none"]'
    expect_json '.benchmarks[1].reason | contains("--fail-fast")'
    gate run --jobs 0
    expect_status 2
}

@test "a suite that is run whole for want of its harness's name says so" {
    write perfgate.yml 'benchmarks:' '  unnamed: {run: echo BenchmarkA 1 5 ns/op, harness: auto}'
    commit
    gate run --all --base HEAD
    expect_status 0
    expect_output "with \`harness: go\` it may be measured row by row"
}
