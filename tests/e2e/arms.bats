#!/usr/bin/env bats
# How the arms are written and built.
# shellcheck disable=SC2016 # the policies' commands are expanded where they run

load helpers

setup() {
    enter_sandbox
    new_repository
    git config maintenance.auto false # it would change the repository in the background
    export NOTES=$BATS_TEST_TMPDIR/notes
    OUT=$BATS_TEST_TMPDIR/out
    touch "$NOTES"
}

# policy LINE...: STEADY stands for a benchmark that always gives the same figure.
policy() {
    write perfgate.yml 'ignore: ["*.md"]' "${@//STEADY/run: echo latency 1 ms, harness: plain}"
}

# Commits a base and a candidate that differ in the file `side`.
two_commits() {
    write side base
    commit base
    write side candidate
    commit candidate
}

gate_run() {
    gate run --out "$OUT" "$@"
}

# expect_notes LINE...: what the commands wrote to $NOTES, in any order. The base's `setup`
# runs twice, once for the check that each arm runs its own commit.
expect_notes() {
    diff <(printf '%s\n' "$@" | sort) <(sort "$NOTES") || complain 'the notes differ'
}

@test "each commit is built once, in a folder of its own that is removed" {
    policy 'build: echo "build $(cat side) $(git describe --tags --abbrev=0)" >>"$NOTES"; cp side built' \
        'benchmarks:' \
        '  one: {STEADY, dir: sub, build: &own echo "own $(cat side)" >>"$NOTES",' \
        '        setup: "echo {arm} $(cat ../built) $(stat -c %h ../built) >>$NOTES"}' \
        '  two: {STEADY, build: *own}' \
        '  far: {STEADY, paths: [far], build: "false"}' \
        '  near: {STEADY, paths: [side]}'
    write sub/file text
    two_commits
    git tag v1 HEAD~1
    git tag v2
    write side uncommitted
    before=$(find . -printf '%p %s %T@\n' | sort)
    gate_run
    expect_status 0
    expect_notes 'build base v1' 'build candidate v2' 'own base' 'own candidate' \
        'base base 1' 'base base 1' 'control base 1' 'candidate candidate 1'
    [[ $(find . -printf '%p %s %T@\n' | sort) == "$before" ]]
    [[ -z $(find "$TMPDIR" -name side) ]]
}

@test "with nothing selected, nothing is built" {
    policy 'build: "false"' 'benchmarks: {one: {STEADY}}'
    commit
    write README.md words
    commit
    gate_run
    expect_status 0
}

@test "--worktree builds the uncommitted work" {
    policy 'build: echo $(cat side*) >>"$NOTES"' 'benchmarks: {one: {STEADY}}'
    write .gitignore side.ignored
    two_commits
    write side edited
    write side.new untracked
    write side.ignored ignored
    gate_run --worktree
    expect_status 0
    expect_notes candidate 'edited untracked'
}

@test "overlay gives every arm the candidate's workload, and writes through no link" {
    policy 'overlay: ["data/**", "linked/input", "typo/**"]' \
        'benchmarks: {one: {STEADY, setup: "echo {arm} $(cat side data/* linked/input) >>$NOTES"}}'
    mkdir ../outside
    ln -s "$PWD/../outside" linked
    write data/old old
    write side base
    commit
    rm data/old linked
    write data/new new
    write linked/input input
    write side candidate
    commit
    gate_run --json
    expect_status 0
    expect_notes 'base base new input' 'base base new input' \
        'control base new input' 'candidate candidate new input'
    expect_json 'any(.warnings[]; .kind == "idle_overlay" and (.message | contains("typo/**")))'
    [[ -z $(ls ../outside) ]]
}

@test "a control that would load the base's files gets a build of its own" {
    policy 'build: echo "echo $(pwd -P)" >script' \
        'benchmarks: {one: {STEADY, setup: "test $(sh script) = $(pwd -P) && echo {arm} >>$NOTES"}}'
    two_commits
    gate_run
    expect_status 0
    expect_stderr "script holds the base's absolute path"
    expect_notes base base control candidate
}

@test "the build system's own files cost the control a build only if a tool could read them" {
    policy 'build: pwd -P >CMakeCache.txt && cp /bin/echo program' 'benchmarks:' \
        '  direct: {run: ./program latency 1 ms, harness: plain}' \
        '  script: {run: sh -c "./program latency 1 ms", harness: plain}'
    two_commits
    gate_run --only direct
    expect_status 0
    expect_no_output "build of its own"
    gate_run --only script
    expect_stderr "CMakeCache.txt holds the base's absolute path"
}

@test "a failed build names the commit and shows the end of a log that holds no secret" {
    policy 'build: seq 100; echo {env:KEY} "$LATER $GITHUB_TOKEN"; echo ::error::x x##[error]y; grep -q base side' \
        'benchmarks: {one: {run: "true {env:LATER}"}}'
    two_commits
    KEY=private-key LATER=private-later GITHUB_TOKEN=private-token gate_run --json
    expect_status 2
    expect_json ".error.kind == \"build\" and (.error.message | contains(\"candidate ($(git rev-parse --short=10 HEAD))\"))"
    expect_stderr '| 100'
    expect_stderr "$OUT/build-candidate.log"
    expect_no_output private-
    expect_stderr '| :\:error::x x#\#[error]y'
    # A CI log obeys "::" at the start of a line, where no JSON string begins, and "##[" anywhere.
    echo "$output" >"$BATS_TEST_TMPDIR/printed"
    run ! grep -E '^\s*::|##\[' "$BATS_TEST_TMPDIR/printed" "$OUT"/report.{md,html}
    [[ $status == 1 ]]
    grep -qx 1 "$OUT/build-candidate.log"
    run ! grep -r private- "$OUT"
}

@test "a base that does not build gives no verdict, unless the benchmark is new" {
    policy 'benchmarks:' '  old: {STEADY}'
    write side base
    commit
    policy 'benchmarks:' '  old: {STEADY}' '  added: {STEADY, build: grep -q candidate side}'
    write side candidate
    commit
    gate_run --json
    expect_status 0
    expect_json '.benchmarks[1].status == "new"'
    echo 'build: grep -q candidate side' >>perfgate.yml
    gate_run --json --only added
    expect_status 0
    expect_json '.benchmarks[1].status == "new"'
    gate_run
    expect_status 2
    expect_stderr 'the build of the base'
}

@test "the reports of a broken build quote the end of its log, as text and without secrets" {
    policy 'build: sh build.sh' 'benchmarks: {one: {STEADY}}'
    write build.sh true
    commit
    write build.sh 'echo "main.c:3: error: no <list> for $DEPLOY_TOKEN" >&2; exit 1'
    commit
    DEPLOY_TOKEN=s3cr3t-value-0123456789 gate_run --json
    expect_status 2
    expect_json '.error.detail | contains("main.c:3: error: no <list>")'
    for format in markdown html junit; do
        gate report "$OUT" --format $format
        expect_output 'main.c:3: error: no '
        [[ $output != *s3cr3t* ]]
        [[ $format == markdown || $output == *'no &lt;list&gt;'* ]]
    done
}

@test "a signal during a build leaves its log and no scratch folder" {
    policy 'build: echo started; echo >>"$NOTES"; exec sleep 300' 'benchmarks: {one: {STEADY}}'
    two_commits
    "$PERFGATE" run --out "$OUT" 3>&- &
    while [[ ! -s $NOTES ]] && kill -0 $!; do sleep 0.05; done
    kill -TERM $!
    wait $! || status=$?
    expect_status 143
    [[ -s $OUT/build-candidate.log && -z $(find "$TMPDIR" -name side) ]]
}

@test "a Perf-Accept trailer counts between base and candidate only" {
    write perfgate.yml 'benchmarks: {one: {run: cat figures, harness: plain}}'
    write figures 'latency 100 ms'
    commit
    write figures 'latency 110 ms'
    commit $'Check more\n\nPerf-Accept: one 15% the checks are wanted'
    write figures 'latency 111 ms'
    commit
    gate_run --json --base HEAD~2
    expect_status 0
    expect_json '.benchmarks[0].status == "accepted"'
    write figures 'latency 120 ms'
    commit
    gate_run --base HEAD~2
    expect_status 1
}
