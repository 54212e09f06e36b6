#!/usr/bin/env bats
# The command line, the report and the run folder.

load helpers

setup() {
    enter_sandbox
}

# on_terminal COMMAND
on_terminal() {
    TERM=xterm run script -qec "$1" /dev/null
}

@test "every command has help, and there is a version" {
    gate --version
    [[ $output == "perfgate "[0-9]* ]]
    gate --help
    expect_status 0
    mapfile -t commands < <(grep -oP '^  \K[a-z]+' <<<"$output")
    ((${#commands[@]} > 3))
    for command in "${commands[@]}"; do
        gate "$command" --help
        expect_status 0
        expect_output "Usage: perfgate $command"
        expect_output "--json"
    done
}

@test "bad usage gives exit 2, a hint, and under --json a document" {
    gate
    expect_status 2
    gate rnu
    expect_stderr "perfgate run"
    gate run --bsae main --json
    expect_status 2
    expect_stderr "did you mean --base?"
    expect_json '.verdict == "none" and .error.kind == "usage"'
    gate run --base
    expect_stderr "needs a value"
    gate compare true
    expect_stderr "needs 'BASE COMMAND'"
    gate compare true " "
    expect_stderr "empty"
    gate compare true true --threshold 5
    expect_stderr "such as 5%"
    gate compare true true --pairing sometimes
    expect_stderr "auto, solo, lockstep"
}

@test "the report is a table, reasons and one closing sentence, with a command that repeats the run" {
    replayed
    candidate figures.txt "latency 112 ms"
    gate run --only 'b*'
    expect_status 1
    [[ ${lines[0]} =~ benchmark.*base.*candidate.*change.*interval.*control.*rounds.*status ]]
    [[ ${lines[1]} =~ bench\ +latency\ +100\ ms\ +112\ ms\ +\+12.0%.*8\ +regressed ]]
    [[ ${lines[-2]} == "Red: bench regressed (latency +12.0%, beyond the 5% threshold)." ]]
    expect_no_output $'\033'
    local row=${lines[1]} repeat=${lines[-1]}
    candidate figures.txt "latency 1 ms"
    run --separate-stderr sh -c "$PERFGATE ${repeat#Repeat with: perfgate }"
    [[ ${lines[1]} == "$row" && ${lines[-1]} == "$repeat" ]]
}

@test "a terminal gets progress and colour, unless NO_COLOR is set" {
    replayed
    candidate figures.txt "latency 112 ms"
    on_terminal "$PERFGATE run"
    expect_output $'\033[1;31mregressed'
    expect_output $'\r\033[K'
    NO_COLOR=1 on_terminal "$PERFGATE run"
    [[ ! $output =~ $'\033'\[[0-9\;]*m ]]
}

@test "the run folder ignores itself, and the checkout is untouched" {
    replayed
    candidate figures.txt "latency 101 ms"
    local index
    index=$(cksum <.git/index)
    gate run --json
    [[ $output == "$(cat .perfgate/runs/*/result.json)" && $(cksum <.git/index) == "$index" ]]
    [[ -z $(git status --porcelain) && -z $(ls "$TMPDIR") ]]
}

@test "two runs with the same outcome give the same record" {
    replayed
    candidate figures.txt "latency 120 ms"
    gate run --out ../first
    candidate figures.txt "latency 190 ms"
    gate run --out ../second
    cmp ../first/record.txt ../second/record.txt
    [[ $(<../first/record.txt) == $'verdict\tred\nbenchmark\tbench\tregressed' ]]
}

@test "the order rotates, and --seed repeats it" {
    local folder
    for folder in first second; do
        gate compare 'echo t 1 s' 'echo t 1 s' --harness plain --rounds 9 --seed 7 --out $folder
    done
    cmp first/samples.jsonl second/samples.jsonl
    output=$(jq -s 'map(select(.phase == "measure")) | group_by([.arm, .position]) | map(length)' first/samples.jsonl)
    expect_json '. == [3, 3, 3, 3, 3, 3, 3, 3, 3]'
    gate compare 'echo t 1 s' 'echo t 1 s' --harness plain --rounds 9 --seed 8 --out third
    run ! cmp -s first/samples.jsonl third/samples.jsonl
}

@test "warm-up is left out of the verdict" {
    gate compare 'echo t 1 s' 'if [ -e {tmp}/warm ]; then echo t 1 s; else touch {tmp}/warm; echo t 9 s; fi' \
        --harness plain --json --out out
    expect_json '.benchmarks[0].metrics[0].candidate_rounds | all(. == 1)'
    jq -se 'any(.phase == "warmup" and .metrics[0].value == 9)' out/samples.jsonl
}

@test "a failed build shows the end of its log and where the rest is" {
    replayed
    echo "build: seq 500; test ! -e broken" >>perfgate.yml
    commit
    candidate broken ""
    gate run --json --out ../out
    expect_status 2
    expect_json '.verdict == "none" and .error.kind == "build"'
    expect_json '.benchmarks[0] | .status == "inconclusive" and (.reason | startswith("the build of"))'
    expect_stderr "| 500"
    grep -rqx 1 ../out
    [[ -z $(ls "$TMPDIR") ]]
}

@test "a program's output cannot command a terminal or a CI log" {
    printf '::error::x\n##[group]y\n\033[2Jz\a' >hostile.txt
    gate compare true "cat hostile.txt; false"
    expect_status 1
    expect_no_output $'\033'
    expect_no_output "##["
    expect_no_output "| ::"
}

@test "output that cannot be written is no verdict" {
    run sh -c "$PERFGATE compare 'echo t 1 s' 'echo t 1 s' --harness plain >/dev/full"
    expect_status 2
    gate compare true true --out /dev/null/out
    expect_status 2
    TMPDIR=/no/such/folder gate compare true true
    expect_status 2
    expect_stderr "TMPDIR"
}
