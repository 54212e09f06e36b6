#!/usr/bin/env bats
# The store of past runs, and the changes in it.

load helpers

setup() {
    enter_sandbox
}

# nights VALUE...: a saved run in night/NN for each commit after the first, which took that long.
nights() {
    local night=0 before=$1 value folder
    for value in "${@:2}"; do
        printf -v folder 'night/%02d' $((++night))
        mkdir -p "$folder"
        printf '{"schema_version": 1, "verdict": "green", "base": {"commit": "c%d"}, "candidate": {"commit": "c%d"},
            "benchmarks": [{"name": "%s", "status": "ok", "metrics": [{"name": "time", "unit": "s",
            "better": "lower", "gated": true, "status": "ok", "base": %s, "candidate": %s}]}]}' \
            $((night - 1)) $night "${NAME:-parse}" "$before" "$value" >"$folder/result.json"
        before=$value
    done
}

expect_runs() {
    gate history list --json
    expect_json ".runs | length == $1"
}

@test "a real run is added once, wherever its folder is moved" {
    gate compare true true --out first --threshold 1000%
    cp -r first second
    gate history add first second --json
    expect_json '.added == 1 and .known == 1'
    gate history list
    expect_output "1 run."
}

@test "a worsening is red once, with its commits, and so is the next" {
    nights 1 1 1 1 1 1 1.2 1.2 1.2
    gate history add night
    gate history changes --dry-run
    expect_status 1
    gate history changes --json
    expect_status 1
    expect_json '.changes | length == 1 and (.[0] | .kind == "step" and .from == "c5" and .to == "c6" and .new)'
    gate history changes
    expect_status 0
    expect_output "parse time: +20.0% (1.00 s to 1.20 s), step, in c5..c6"

    nights 1 1 1 1 1 1 1.2 1.2 1.2 1.5 1.5
    gate history add night/*
    gate history changes --json
    expect_status 1
    expect_json '[.changes[].new] == [false, true]'
}

@test "creep is red, and again only when it has gone much further" {
    nights 100 100 100 102 104 106 108 110 112
    gate history add night/*
    gate history changes --json
    expect_status 1
    expect_json '[.changes[].kind] == ["creep"]'
    nights 100 100 100 102 104 106 108 110 112 114
    gate history add night/*
    gate history changes
    expect_status 0
    nights 100 100 100 102 104 106 108 110 112 114 116 118 120 122
    gate history add night/*
    gate history changes
    expect_status 1
}

@test "--threshold also says when creep has gone further" {
    nights 100 100 100 101 102 103 104 105
    gate history add night/*
    gate history changes --threshold 3%
    expect_status 1
    nights 100 100 100 101 102 103 104 105 106 107 108 109
    gate history add night/*
    gate history changes --threshold 3% --json
    expect_status 1
    expect_json '[.changes[].kind] == ["creep"]'
}

@test "one bad night and an improvement are green" {
    nights 1 1 1 1.4 1 1 1 1 1 0.8 0.8 0.8
    gate history add night/*
    gate history changes --json
    expect_status 0
    expect_json '[.changes[].direction] == ["better"]'
}

@test "a report that did not arrive does not count" {
    nights 1 1 1 1 1.2 1.2 1.2
    gate history add night/*
    run bash -c '"$PERFGATE" history changes >/dev/full'
    expect_status 2
    gate history changes
    expect_status 1
}

@test "parallel jobs lose nothing, and the runs find their order" {
    nights 1 1 1 1 1 1 1 1 1
    printf '%s\n' night/* night/* | sort -r | xargs -P 8 -n 1 "$PERFGATE" history add
    gate history list --json
    expect_json '[.runs[].candidate] == ["c1", "c2", "c3", "c4", "c5", "c6", "c7", "c8"]'
}

@test "one bad folder adds nothing" {
    nights 1 1 1 1
    gate history add night/01
    gate history add night/02 missing night/03
    expect_status 2
    expect_stderr missing
    expect_runs 1
}

@test "a kill in the middle of adding loses no earlier run" {
    nights 1 1 1
    gate history add night/01
    mkdir stuck && mkfifo stuck/result.json
    "$PERFGATE" history add night/02 stuck 3>&- &
    local adding=$!
    # Opening the pipe waits until perfgate has stored night/02 and come for the next.
    { kill -KILL $adding; } >stuck/result.json
    wait $adding || true
    expect_runs 1
    gate history add night/02
    expect_runs 2
}

@test "a newer history, another file and no file are refused" {
    nights 1 1
    gate history changes
    expect_status 2
    expect_stderr "there is no history"

    gate history add night/01 --db newer.db
    printf '\011' | dd of=newer.db bs=1 seek=63 conv=notrunc status=none # SQLite's user_version
    gate history add night/01 --db newer.db
    expect_status 2
    expect_stderr "schema version 9, which is newer"

    write notes.txt "not a database"
    gate history add night/01 --db notes.txt
    expect_status 2
    expect_stderr "not a perfgate history"
    [[ $(<notes.txt) == "not a database" ]]
}

@test "the report is one page, and names stay text" {
    NAME="<script>'; DROP TABLE runs" nights 1 1 1 1 1.2 1.2 1.2
    gate history add night/*
    gate history report
    expect_status 0
    expect_output "1 lasting change for the worse"
    expect_output "<svg"
    expect_output "&lt;script&gt;"
    expect_no_output "<script>'"
    gate history report --only other
    expect_status 2
}

@test "the report does not overwrite the history, however its path is spelt" {
    nights 1 1 1
    gate history add night/*
    gate history report --out ./.perfgate/history.db
    expect_status 2
    expect_stderr "would overwrite"
    expect_runs 2
}
