#!/usr/bin/env bats
# Soaks of real services and commands. Only growth far beyond noise is gated here.
# shellcheck disable=SC2016

load helpers

FAULTY=${PERFGATE%/*}/fixtures/faulty/faulty

setup() {
    enter_sandbox
    new_repository
}

# soaked BASE_FAULTS CANDIDATE_FAULTS BENCHMARK_LINE...: the two commits differ in the file `faults`.
soaked() {
    write perfgate.yml 'max_rounds: 8' 'benchmarks:' '  long:'
    printf '    %s\n' "${@:3}" >>perfgate.yml
    write faults "$1"
    commit base
    candidate faults "$2"
}

service() {
    soaked "$1" "$2" "serve: $FAULTY --port {port} --switches faults" \
        'load: {rate: 100/s, duration: 10ms, warmup: 0, timeout: 60s, requests: [{path: /}]}' \
        'metrics: {p50: {gate: false}, p95: {gate: false}}' "${@:3}"
}

# A command that never ends, and in each turn runs what `faults` says.
worker() {
    write worker.bash 'while :; do . ./faults; read -r -t 0.01 <>"$1"; done'
    mkfifo "$BATS_TEST_TMPDIR/silence"
    soaked "$1" "$2" "run: bash worker.bash $BATS_TEST_TMPDIR/silence" "${@:3}"
}

@test "a service that leaks is red, and every report says so" {
    service '' '--leak-memory 200000' 'soak: 2s' 'max_growth: 1MiB/h'
    gate run --out "$BATS_TEST_TMPDIR/run"
    expect_status 1
    expect_output "soak of long"
    expect_output "long: load: 100/s to each arm for 10.0 ms a round and a soak of 2.00 s"
    [[ ! $output =~ B/h ]]
    expect_output "Unhealthy: a leak in memory of long (high risk)"
    expect_output "long regressed (in the soak, memory grows +"
    [[ ! $output =~ (p50|errors)[^$'\n']*regressed ]]
    gate report "$BATS_TEST_TMPDIR/run" --format html --out page.html
    grep -q "Soak: descriptors" page.html
    run cat "$BATS_TEST_TMPDIR/run/result.json"
    expect_json '.benchmarks[0] | .soak == "complete" and (.series | length) == 18'
}

@test "memory that only the candidate gains is followed up without a soak being set" {
    service '' '--leak-memory 500000'
    gate run --json
    expect_status 1
    expect_json '.benchmarks[0] | (.reason | contains("in the soak, memory grows")) and all(.series[]; .name == "memory")'
}

@test "a service that dies after a round's length has failed" {
    service '' '--crash-after 10' 'soak: 300ms'
    expect_benchmark 1 failed "in the soak, the candidate"
    expect_json '.benchmarks[0].log | contains("giving up")'
}

@test "a soak that is too short, or has no time, gives no verdict" {
    service '' ' ' 'soak: 200ms'
    expect_benchmark 2 inconclusive "lengthen it"
    expect_json '.health == "Health unknown: there was no full soak of long."'
    soaked '' x 'run: "true"' 'soak: 1h' 'metrics: {time: {gate: false}}'
    gate run --deadline 10m
    expect_status 2
    expect_output "the deadline left no time for its soak"
}

@test "a command that never ends is judged on what it holds" {
    worker ':' 'exec {kept}</dev/null' 'soak: 1.5s'
    expect_benchmark 1 regressed "descriptors grows"
    expect_json '.benchmarks[0].warnings[0].kind == "outlasts_soak"'
}

@test "a leak in one soak of three is not red, even where an open result is" {
    # In its first life, it opens a descriptor every tenth of a second.
    worker ':' '[[ -e lived ]] || { : >lived; born=${EPOCHREALTIME/./}; }
        while ((born && opened * 100000 < ${EPOCHREALTIME/./} - born && ++opened)); do exec {kept}</dev/null; done' \
        'soak: 1.5s' 'inconclusive: red'
    expect_benchmark 0 ok
    expect_json '.benchmarks[0].findings | any(.message | endswith("did not show it; one more soak cleared it"))'
}

@test "a short command is run again and again, and a steady one is healthy" {
    soaked '' x 'run: cat faults' 'soak: 300ms' 'metrics: {time: {gate: false}}'
    expect_benchmark 0 ok
    expect_json '[.benchmarks[0].series[].name] | unique == ["latency", "memory", "throughput"]'
    expect_json '.benchmarks[0] | .soak == "complete" and .rounds >= 8'
}

@test "a command that fails on a late run has failed" {
    soaked 1000000 12 'run: echo >>runs; test "$(wc -l <runs)" -lt "$(cat faults)"' 'soak: 1h'
    expect_benchmark 1 failed "in the soak, the candidate exited with status 1"
}

@test "a signal during a soak leaves no verdict, and tears down" {
    worker "[ -e $BATS_TEST_TMPDIR/base.down ] || exit 0; kill -TERM \$(cat $BATS_TEST_TMPDIR/pid); exec sleep 60" ':' 'soak: 1h' \
        "teardown: touch $BATS_TEST_TMPDIR/{arm}.down"
    run --separate-stderr bash -c 'echo $$ >"$1/pid"; exec "$2" run --json' _ "$BATS_TEST_TMPDIR" "$PERFGATE"
    expect_status 143
    expect_json '.verdict == "none"'
    [[ -e $BATS_TEST_TMPDIR/candidate.down ]]
}
