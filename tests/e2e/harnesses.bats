#!/usr/bin/env bats
# Gating a harness's rows. The harnesses here replay figures, so the verdicts are certain.

load helpers

setup() {
    enter_sandbox
    new_repository
    OUTPUT=$PROJECT/fixtures/harness/output
}

# policy HARNESS RUN [LINE...]
policy() {
    write perfgate.yml 'version: 1' 'benchmarks:' '  suite:' "    harness: $1" "    run: $2" "${@:3}"
}

# go_rows NAME=NANOSECONDS...
go_rows() {
    local row
    echo 'pkg: example.org/a'
    for row; do printf 'Benchmark%s-8 \t 100\t %s ns/op\t 2 allocs/op\n' "${row%=*}" "${row#*=}"; done
    echo PASS
}

expect_row() {
    expect_json "any(.benchmarks[]; (.name | endswith(\"$1\")) and .status == \"$2\")"
}

@test "read prints rows and figures, from a file or a pipe" {
    gate read "$OUTPUT/go.txt"
    expect_status 0
    expect_output 'time 92.4 ns, throughput 660 MiB/s, bytes 64 B'
    expect_output 'failed: a_test.go:6: no device'
    gate read --json - <"$OUTPUT/jmh.csv"
    expect_json '.harness == "jmh" and .benchmarks[1] == {"name": "org.example.Queue.offer", "metrics":
        [{"name": "throughput", "value": 12500, "unit": "1/s", "better": "higher", "gated": true}]}'
    write figures 'a "b"\ 1 s' 'x\y 0.000125 s' 'small 43.6 ns' 'large 1e20 B'
    gate read --json figures
    expect_json '[.benchmarks[0].metrics[] | .name, .value] == ["x\\y", 0.000125, "small", 4.36e-8, "large", 1e20]'
}

@test "read refuses output that is cut short, and shows how it began" {
    head -c 400 "$OUTPUT/hyperfine.json" >cut.json
    gate read cut.json
    expect_status 2
    expect_stderr 'cut short'
    expect_stderr '"command": "sleep 0.01"'
    gate read cut.json --harness hyperfin
    expect_status 2
    expect_stderr "did you mean 'hyperfine'"
}

@test "each row gets its own status, and rows can be loosened or muted" {
    policy auto 'cat rows' '    rows: {"*Loose": {threshold: 50%}, "*Muted": {enabled: false}}'
    go_rows Same=100 Slower=100 Loose=100 Muted=100 Gone=100 >rows
    commit
    go_rows Same=100 Slower=120 Loose=120 Muted=900 Fresh=100 >rows
    commit
    gate run --base HEAD~ --json
    expect_status 1
    expect_row suite/example.org/a.BenchmarkSame ok
    expect_row Slower regressed
    expect_row Loose ok
    expect_row Gone removed
    expect_row Fresh new
    expect_json '.benchmarks | length == 5'
}

@test "a secondary figure is gated when the policy names it" {
    policy go 'cat rows' '    metrics: {allocs: {}}'
    go_rows Pack=100 >rows
    commit
    sed -i 's/2 allocs/3 allocs/' rows
    commit
    gate run --base HEAD~ --json
    expect_status 1
    expect_json '[.benchmarks[0].metrics[].status] == ["ok", "regressed"]'
}

@test "units are converted between the arms, or refused" {
    policy libtest 'cp rows {results}'
    write rows 'test a ... bench: 2,000 ns/iter (+/- 1)'
    commit
    write rows 'test a ... bench: 2 us/iter (+/- 1)'
    commit
    gate run --base HEAD~ --json
    expect_status 0
    expect_json '.benchmarks[0].metrics[0].change == 0'
    write rows 'test a ... bench: 2 cycles/iter (+/- 1)'
    commit
    gate run --base HEAD~
    expect_status 2
    expect_stderr 'cannot be converted'
}

@test "a failed row explains a bad exit status, and rows never reached fail too" {
    policy go 'sh suite'
    go_rows Fine=100 Broken=100 Unreached=100 >rows
    write suite 'cat rows'
    commit
    { go_rows Fine=100 | head -n 2; printf 'BenchmarkBroken-8 \tpanic: lost\nFAIL\n'; } >rows
    write suite 'cat rows; exit 2'
    commit
    gate run --base HEAD~ --json
    expect_status 1
    expect_row Fine ok
    expect_row Broken failed
    expect_row Unreached failed
}

@test "output that stops early, or has no figures, is red" {
    policy auto 'cat rows'
    go_rows First=100 Second=100 >rows
    commit
    git tag base
    sed -i '3,$d' rows
    commit
    gate run --base base
    expect_status 1
    expect_output 'cut short'
    write rows 'waited 3 s'
    commit
    gate run --base base
    expect_status 1
    expect_output 'gave no figures'
    expect_output 'waited 3 s'
}

@test "PerfCake needs its unit from the policy" {
    policy perfcake 'cat rows'
    cp "$OUTPUT/perfcake.csv" rows
    commit
    sed -i 's/;8/;4/g;s/;9/;5/g' rows
    commit
    gate run --base HEAD~
    expect_status 2
    expect_stderr 'names no unit'
    policy perfcake 'cat rows' '    unit: 1/s'
    gate run --base HEAD~ --worktree --json
    expect_row Result regressed
}

# Its Noisy row is 4% or 6% slower by turns, and so stays open. With `deaf` it ignores the filter's
# meaning and prints nothing.
write_filtering_harness() {
    write a.test <<EOF
#!/bin/sh
echo "\$*" >>"$BATS_TEST_TMPDIR/calls"
case "$1 \$*" in deaf*Noisy*) exit 0 ;; *Noisy*) ;; *) printf 'BenchmarkCalm-8 \t 1\t 100 ns/op\n' ;; esac
time=100
if [ -e slower ]; then if rm turn 2>/dev/null; then time=106; else time=104; touch turn; fi; fi
printf 'BenchmarkNoisy-8 \t 1\t %s ns/op\n' \$time
EOF
    chmod +x a.test
    policy go "./a.test -test.run '^\$' -test.bench ." '    max_rounds: 12'
    commit
    touch slower
    commit
}

@test "later rounds run only the rows that are still open" {
    write_filtering_harness hearing
    gate run --base HEAD~ --json
    expect_json '[.benchmarks[] | .status, .rounds] == ["ok", 8, "inconclusive", 12]'
    [[ $(grep -cF -- '-test.bench ^(BenchmarkNoisy)$' "$BATS_TEST_TMPDIR/calls") == 12 ]]
}

@test "a filter that does not work is given up, and fails nothing" {
    write_filtering_harness deaf
    gate run --base HEAD~ --json
    expect_status 0
    expect_json '[.benchmarks[] | .status, .rounds] == ["ok", 8, "inconclusive", 12]'
}

@test "lockstep judges on the CPU time that the harness reports" {
    policy google-benchmark 'cat rows' '    pairing: lockstep'
    write rows 'Benchmark  Time  CPU  Iterations' 'BM_Pack  300 ns  100 ns  1000'
    commit
    write rows 'Benchmark  Time  CPU  Iterations' 'BM_Pack  300 ns  150 ns  1000'
    commit
    gate run --base HEAD~ --json
    expect_status 1
    expect_json '.benchmarks[0] | .pairing == "lockstep" and (.metrics[0].change * 100 | round) == 50'
}

@test "a wait rules out lockstep, unless the harness was told to time on the CPU's clock" {
    policy auto 'sh bench.sh' '    rounds: 2' '    max_rounds: 2' 'confidence: 50%'
    write bench.sh 'sleep 0.1' 'exec cat rows'
    for case in 'solo|{"results": [{"command": "a", "median": 1, "user": 1, "system": 0}]}' \
        'lockstep|{"benchmarks": [{"name": "a", "options": {"timer": "process_time"}, "stats": {"median": 1}}]}'; do
        write rows "${case#*|}"
        commit
        gate run --base HEAD --all --json
        expect_json ".benchmarks[0].pairing == \"${case%%|*}\""
    done
}

@test "a row on manual time is never judged on CPU time" {
    policy google-benchmark 'cat rows'
    write rows 'Benchmark  Time  CPU  Iterations' 'BM_Copy/manual_time  100 ns  100 ns  1000'
    commit
    write rows 'Benchmark  Time  CPU  Iterations' 'BM_Copy/manual_time  150 ns  100 ns  1000'
    commit
    gate run --base HEAD~ --json
    expect_status 1
    expect_json '.benchmarks[0].pairing == "solo"'
}

@test "every starting policy passes check, also with all of it switched on" {
    for name in c go rust python jvm node; do
        sed '/enabled: false/d' "$PROJECT/config/starters/$name.yml" >all.yml
        for file in "$PROJECT/config/starters/$name.yml" all.yml; do
            gate check --policy "$file"
            expect_status 0
        done
    done
}

@test "a row too long to print at once is still one JSON document" {
    seq 30000 | sed 's/.*/metric_& & ms/' >many
    "$PERFGATE" read --json many | jq -e '.benchmarks[0].metrics | length == 30000 and .[-1].value == 30'
}

@test "a row that is named after a value from the environment shows the placeholder" {
    new_repository
    write perfgate.yml "benchmarks: {go: {run: 'echo BenchmarkGet/{env:KEY} 1 5 ns/op', harness: go}}"
    commit
    KEY=private-key gate run --all --base HEAD --out ../out --json
    expect_json '.verdict == "green" and .benchmarks[0].name == "go/BenchmarkGet/{env:KEY}"'
    run ! grep -r private-key ../out
}

@test "once a row is red, the time budget ends the others, and their noise is told briefly" {
    new_repository
    write perfgate.yml "benchmarks: {go: {run: sh bench.sh, harness: go, warmup: 0, time_budget: 1ms}}"
    write bench.sh <<'END'
echo >>calls
swing=$(($(wc -l <calls) * $(cut -d' ' -f2 side) % 7 * 20))
[ "${PWD%/ctrl/*}" = "$PWD" ] || swing=$((120 - swing))
echo "BenchmarkSlowed 1 $(cut -d' ' -f1 side) ns/op"
for row in A B C D E; do echo "Benchmark$row 1 $(($(cut -d' ' -f3 side) + swing)) ns/op"; done
END
    write side "100 1 100"
    commit
    candidate side "300 3 125"
    gate run --seed 1 --out ../out
    expect_status 1
    expect_output "the noise exceeds the allowance in 2 more"
    jq -e 'all(.benchmarks[]; .rounds == 8) and ([.benchmarks[].status] | unique) == ["inconclusive", "regressed"]' ../out/result.json
}
