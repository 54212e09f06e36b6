#!/usr/bin/env bats
# `run --history`, over replayed nights.
# shellcheck disable=SC2030,SC2031 # each test has its own variables

load helpers

setup() {
    enter_sandbox
    HISTORY=$BATS_TEST_TMPDIR/history.db OUT=$BATS_TEST_TMPDIR/out FORGE=$BATS_TEST_TMPDIR/forge
    replayed
    write perfgate.yml "build: test ! -e broken" "explain: 0s" "benchmarks:" \
        "  bench: {run: cat figures.txt, harness: plain, rounds: 6, warmup: 0}"
    commit policy
}

teardown() {
    [[ ! -e $FORGE/pid ]] || kill "$(<"$FORGE/pid")"
}

# takes MILLISECONDS [SUBJECT]
takes() {
    write figures.txt "latency $1 ms"
    commit "${2:-take $1 ms}"
}

# night PATTERN_OF_EXIT_STATUS [OPTION...]
night() {
    gate run --all --history "$HISTORY" --out "$OUT" --json "${@:2}"
    [[ $status =~ ^$1$ ]] || complain "expected status $1"
}

# bats test_tags=slow
@test "thirty nights give one message for each worsening, and judge each commit once" {
    mkdir "$FORGE"
    /usr/bin/python3 -S "$PROJECT/fixtures/forge/forge.py" "$FORGE" >"$FORGE/log" 2>&1 3>&- &
    echo $! >"$FORGE/pid"
    while [[ ! -e $FORGE/port ]] && kill -0 $!; do sleep 0.02; done
    local number expected slow old value=100 first url
    first=$(git rev-parse HEAD) url=http://127.0.0.1:$(<"$FORGE/port")
    git remote add origin https://someone:password@github.example.invalid/octo/app.git
    git update-ref refs/remotes/origin/main HEAD
    # The history lives where the recipes keep it, and each night starts on a new machine.
    local -x RUNNER_TEMP=$TMPDIR/runner HISTORY_URL=$BATS_TEST_TMPDIR/forge.git \
        HISTORY_REF=refs/perfgate/history PERFGATE_CACHE=$TMPDIR/cache
    git init -q --bare "$HISTORY_URL"
    HISTORY=$RUNNER_TEMP/perfgate-history/history.db

    for number in {1..30}; do
        expected=0
        case $number in
        5) # a step, amid other commits
            commit
            GIT_AUTHOR_NAME="R&D" takes $((value = 130)) "Sort twice"
            slow=$(git rev-parse HEAD) expected=1
            commit
            ;;
        6 | 27) ;; # quiet
        10) touch broken && commit && expected=2 ;;
        11) rm broken && commit ;;
        15 | 16 | 17 | 18) takes $((value += 3)) && expected='[01]' ;; # creep, 9% in all
        21) rm -rf "$PERFGATE_CACHE" && commit ;;
        24) # committed long ago, and pushed today
            GIT_COMMITTER_DATE="2001-01-01T00:00:00Z" takes $((value = 190)) "Old work"
            old=$(git rev-parse HEAD) expected=1
            ;;
        *) commit ;;
        esac
        rm -rf "$RUNNER_TEMP" "$OUT"
        "$PROJECT/ci/recipes/github/action/step" load-history
        night "$expected"
        "$PROJECT/ci/recipes/github/action/step" save-history
        PERFGATE_TOKEN=workflow-token PERFGATE_WEBHOOK_URL=$url/hook/secret-path "$PERFGATE" publish "$OUT" \
            --to github --to webhook --api-url "$url" --repo octo/app --silent-when-green >/dev/null
    done

    run jq -s '[.[].body.text // empty]' "$FORGE/requests.jsonl"
    expect_json 'length == 4'
    expect_json ".[0] | contains(\"Red\") and contains(\"${slow:0:7}\") and contains(\"Sort twice\")"
    expect_json '.[1] | contains("No verdict") and (contains("regress") | not)'
    expect_json '.[2] | contains("Red") and contains("creep")'
    expect_json ".[3] | contains(\"Red\") and contains(\"${old:0:7}\")"
    run jq -s '[.[] | select(.body.state) | {path, state: .body.state}]' "$FORGE/requests.jsonl"
    expect_json 'length == 28 and (unique_by(.path) | length == 28)'

    gate history list --db "$HISTORY" --json
    expect_json '.runs | length == 30'
    jq -r '.runs[] | select(.verdict != "none") | "\(.base)..\(.candidate)"' <<<"$output" |
        xargs -n1 git rev-list --reverse | diff - <(git rev-list --reverse "$first..HEAD")
    gate history changes --db "$HISTORY" --dry-run
    expect_output "(${slow:0:10} \"Sort twice\" by R&D)"
    gate history report --db "$HISTORY"
    expect_output "href=\"https://github.example.invalid/octo/app/commit/$slow\"><code>${slow:0:10}</code></a> Sort twice — R&amp;D"
    expect_no_output password
}

@test "a step under the threshold is red once it has lasted, with its commit, in every report" {
    commit && night 0
    expect_json '[.warnings[].kind] == ["history_begins"]'
    commit && night 0
    expect_json '.warnings == [] and (.repeat | contains("history") | not)'
    commit && takes 104 "Check <twice>" && commit && night 0
    commit && night 1
    expect_json '.benchmarks[0] | .status == "regressed" and .findings[0].kind == "step"'
    expect_json '.summary | contains("+4.0%") and contains("Check <twice>")'
    grep -q 'Check &lt;twice' "$OUT/report.html"
    grep -q '<failure.*Check &lt;twice' "$OUT/junit.xml"
    grep -q 'twice' "$OUT/report.md"
    commit && night 0
    night 0
    expect_json '(.summary | contains("no commit is new")) and .repeat == null'
}

@test "a step is not laid to the commit that slowed another metric" {
    # both LATENCY DELAY SUBJECT
    both() { write figures.txt "latency $1 ms" "delay $2 ms" && commit "$3"; }
    both 100 100 start && commit && night 0
    commit && night 0
    both 100 104 small && both 150 104 large && night 1
    expect_json '.summary | contains("\"large\"")'
    commit && night 1
    expect_json '.summary | contains("delay +4.0%") and (contains("\"large\"") | not)'
}

@test "an accepted step is never red, and a search out of time gives the range" {
    commit && night 0
    takes 150 $'Slower\n\nPerf-Accept: bench 60% it checks more' && night 0
    for _ in 1 2 3 4 5; do commit && night 0; done
    takes 156 $'A little slower\n\nPerf-Accept: bench 10% it checks more' && night 0
    for _ in 1 2 3; do commit && night 0; done
    takes 300 && commit && night 1 --bisect-budget 1ns
    expect_json ".summary | contains(\"..$(git rev-parse HEAD | cut -c1-7)\") and (contains(\"from commit\") | not)"
}

@test "the history moves past a base that cannot run, or twice cannot be built" {
    commit && night 0
    git rm -q figures.txt && commit
    takes 100 && night 2 --base HEAD~
    commit && night 0
    touch broken && commit
    git rm -q broken && commit && night 2 --base HEAD~
    commit && night 2 --base HEAD~2
    commit && night 0
    expect_json ".base.commit == \"$(git rev-parse HEAD~)\""
}

@test "a slowdown is judged though it came while the benchmark failed, or after a broken first night" {
    local first
    first=$(git rev-parse HEAD)
    touch broken && commit && night 2
    git rm -q broken && takes 130 && commit && night 1
    expect_json ".base.commit == \"$first\" and .warnings[0].kind == \"history_begins\""
    git rm -q figures.txt && commit && night 1
    night 0
    expect_json '.benchmarks[0].status == "skipped"'
    takes 200 && night 1
    expect_json '.benchmarks[0].status == "regressed"'
    commit && night 0
    commit && night 2 --only bench
    expect_stderr 'takes no --only'
}

@test "neither a job for an older commit nor a forced push takes the history back" {
    commit && night 0
    takes 50 && night 0
    night 0 --candidate HEAD~
    expect_json '.benchmarks[0].status == "skipped"'
    commit && night 0
    expect_json ".base.commit == \"$(git rev-parse HEAD~)\""
    git commit -q --amend --allow-empty -m rewritten
    git reflog expire --expire=now --all && git prune
    night 0
    expect_json ".base.commit == \"$(git rev-parse HEAD~)\" and .warnings[0].kind == \"history_rewritten\""
}

@test "a night that cannot start has a result to publish, and leaves another's file alone" {
    write "$HISTORY" "notes"
    night 2
    [[ $(<"$HISTORY") == notes ]]
    jq_holds '.verdict == "none" and (.error.message | contains("not a perfgate history"))' "$OUT/result.json"
    night 2 --worktree
    expect_output "takes no --worktree"
}

@test "select takes the command line of a night, and chooses the same base" {
    takes 100
    gate select --history "$HISTORY" --jobs 2 --fail-fast --bisect-budget 1m
    expect_status 0
    [[ ! -e $HISTORY ]]
    takes 101
    night 0
    local judged
    judged=$(git rev-parse HEAD)
    takes 102
    takes 103
    gate select --history "$HISTORY" --json
    expect_json ".base.commit == \"$judged\""
}
