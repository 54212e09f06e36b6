#!/usr/bin/env bats
# Real programs that fool plain lockstep. Every effect is a multiple, far beyond any noise.

load helpers

setup() {
    enter_sandbox
    work=${PERFGATE%/*}/fixtures/workloads/workload
}

# pair BASE CANDIDATE [OPTION...]: compares two workloads, and allows half as much again.
pair() {
    gate compare "$work $1" "$work $2" --threshold 50% --json "${@:3}"
}

expect_pairing() {
    expect_json ".benchmarks[0] | .pairing == \"$1\" and (.pairing_reason | contains(\"$2\"))"
}

@test "lockstep sees more work, and keeps solo witness rounds" {
    pair "compute 5" "compute 30" --pairing lockstep --out run
    expect_status 1
    expect_pairing lockstep "judged on"
    jq -es 'any(.phase == "witness" and .pairing == "solo")' run/samples.jsonl
}

@test "a sleep does not elapse during the other arms' turns" {
    pair "compute 4" "compute 4 60" --pairing lockstep
    expect_status 1
    expect_json '.benchmarks[0].metrics[0] | .candidate - .base > 0.04'
}

@test "a child in its own process group makes it solo" {
    pair "escape 20 1" "escape 2 0" --pairing lockstep
    expect_status 0
    expect_pairing solo "process group"
}

@test "a command that fails only in lockstep goes solo, and has not failed" {
    gate compare "$work lock 15" "$work lock 15" --pairing lockstep --threshold 900% --json
    expect_status 0
    expect_pairing solo "in lockstep"
}

@test "a short command gets many runs in each round" {
    gate compare true true --threshold 900% --json --out run
    expect_status 0
    expect_pairing solo "too short"
    jq_holds 'select(.phase == "measure") | .repeats >= 3' run/samples.jsonl
}

@test "an arm that writes into its folders never runs beside itself" {
    new_repository
    write perfgate.yml 'threshold: 900%' 'pairing: lockstep' 'benchmarks:' \
        "  alone: {run: 'set -C; : >busy && $work compute 30 && rm busy'}"
    commit
    commit
    gate run --all --jobs 4 --json
    expect_status 0
    expect_json '.benchmarks[0].pairing == "lockstep"'
}
