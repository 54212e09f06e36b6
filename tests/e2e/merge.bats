#!/usr/bin/env bats
# `run --shard` and `merge`, on figures that are replayed from files.

load helpers

# Six benchmarks: the change slows one, speeds one up, breaks one and does not reach the last.
setup_file() {
    BATS_TEST_TMPDIR=$BATS_FILE_TMPDIR enter_sandbox
    new_repository
    write perfgate.yml "warmup: 0" "pairing: solo" "benchmarks:"
    local name
    for name in slower faster broken same other unreached; do
        write "figures/$name" "latency 100 ms"
        echo "  $name: {run: cat figures/$name, harness: plain, paths: [figures/$name]}" >>perfgate.yml
    done
    commit base
    write figures/slower "latency 120 ms"
    write figures/faster "latency 70 ms"
    write figures/same "latency 101 ms"
    write figures/other "latency 99.9 ms"
    rm figures/broken
    commit change
    export RUNS=$BATS_FILE_TMPDIR REPOSITORY=$PWD
    parallel --will-cite --quote "$PERFGATE" run --base HEAD^ --shard {}/4 --out "$RUNS/shards/{}" \
        ::: 1 2 3 4 >"$RUNS/log" 2>&1 || true
}

setup() {
    enter_sandbox
    cp -r "$RUNS/shards" .
}

@test "four shards merge to the record of one run" {
    (cd "$REPOSITORY" && "$PERFGATE" run --base HEAD^ --out "$OLDPWD/whole" &>/dev/null) || true
    gate merge shards/3 shards/1 shards/4 shards/2 --out merged --json
    expect_status 1
    expect_json '.benchmarks | map(.status) == ["regressed", "improved", "failed", "ok", "ok", "skipped"]'
    expect_json '.shard == null and (.repeat | contains("--shard") | not)'
    cmp whole/record.txt merged/record.txt
    [[ $(wc -l <merged/samples.jsonl) == $(wc -l <whole/samples.jsonl) ]]
    for folder in whole merged; do
        grep -q '<h1>Red' $folder/report.html
        grep -q 'perfgate: Red' $folder/report.md
        grep -q 'failures="2"' $folder/junit.xml
    done
}

@test "a folder of shards will do, and merging again gives the same run" {
    gate merge shards --out shards/merged --json
    expect_status 1
    local id
    id=$(jq .id <<<"$output")
    gate merge shards --out shards/merged --json
    expect_json ".verdict == \"red\" and .id == $id"
}

@test "a missing or doubled shard is refused, and nothing is written" {
    gate merge shards/1 shards/3 --out merged --json
    expect_status 2
    expect_stderr "missing shards 2/4, 4/4"
    expect_json '.verdict == "none"'
    gate merge shards shards/2 --out merged
    expect_stderr "shard 2/4 is given twice"
    gate merge shards lost --out merged
    expect_stderr "no saved run in lost"
    gate merge shards --out shards/1/
    expect_stderr "would write over"
    diff -r shards "$RUNS/shards"
    [[ ! -e merged ]]
}

@test "a shard of another selection is refused" {
    (cd "$REPOSITORY" && "$PERFGATE" run --base HEAD^ --only same --shard 4/4 --out "$OLDPWD/shards/4" &>/dev/null)
    gate merge shards --out merged
    expect_status 2
    expect_stderr "mismatched shards: the selection"
}

@test "a shard that was killed leaves no old report, and merges to no verdict" {
    new_repository
    # shellcheck disable=SC2016 # the benchmark's shell expands it
    write perfgate.yml 'benchmarks: {only: {run: "kill -KILL $(cat {root}/pid)"}}'
    commit base
    commit change
    # shellcheck disable=SC2016
    run sh -c 'echo $$ >pid; exec "$@"' sh "$PERFGATE" run --all --shard 1/2 --out shards/1
    expect_status 137
    [[ ! -e shards/1/report.html && ! -e shards/1/junit.xml ]]
    gate run --all --shard 2/2 --out shards/2
    expect_status 0
    gate merge shards/1 shards/2 --out merged
    expect_status 2
    expect_stderr "shard 1/2"
    grep -q 'No verdict' merged/report.html
}
