#!/usr/bin/env bats
# What each release stored opens whole. The files in fixtures/releases are never made again.

load helpers

setup() {
    enter_sandbox
    cp -r "$PROJECT/fixtures/releases/." .
}

@test "a run folder keeps every value, and every command takes it" {
    for folder in */run; do
        gate report "$folder" --json
        expect_status 0
        jq -e --slurpfile stored "$folder/result.json" \
            '. as $read | $stored[0] | [paths(type != "object" and type != "array") as $path
             | getpath($path) == ($read | getpath($path))] | length > 500 and all' <<<"$output"
        for format in text markdown html junit csv prometheus; do
            gate report "$folder" --format "$format"
            expect_status 0
            expect_output stages
        done
        gate calibrate "$folder" --only stages
        expect_output 'stages time'
        gate history add "$folder" --db "$folder.db" --json
        expect_json '.added == 1'
    done
}

@test "a conformance record still holds its classes" {
    for record in */RECORD.txt; do
        cp -r "$PROJECT/fixtures/conformance/shells" "$record.project"
        cp "$record" "$record.project/spec"
        cd "$record.project"
        new_repository && commit
        gate conform --json
        expect_status 0
        expect_json '[.suites[0].cases[] | select(.class == "DIFF")] | length == 2'
        cd "$BATS_TEST_TMPDIR/work"
    done
}

@test "a history keeps its runs and what it has reported, and takes more" {
    for history in */history.db; do
        gate history changes --db "$history" --json
        expect_status 0
        expect_json '.runs == 9 and (.changes | length == 1 and (.[0] | .kind == "step" and (.change * 100 | round) == 20 and (.new | not)))'
        gate history add "${history%/*}/run" --db "$history"
        gate history list --db "$history" --json
        expect_json '.runs | length == 10'
    done
}
