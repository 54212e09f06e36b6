#!/usr/bin/env bats
# perfgate check, and the files that are made from the table of keys.

load helpers

setup() {
    enter_sandbox
}

write_policy() {
    write "${1:-perfgate.yml}" <<'END'
benchmarks:
  parse: {run: ./parse}
  render: {run: ./render, harness: plain}
profiles:
  quick: {benchmarks: {render: {enabled: false}}}
END
}

# schema_verdicts FILE...: prints "valid" or "invalid" for each policy.
schema_verdicts() {
    /usr/bin/python3 - "$PROJECT/config/perfgate.schema.json" "$@" <<'END'
import json, sys, jsonschema, yaml
yaml.SafeLoader.add_constructor("tag:yaml.org,2002:timestamp", yaml.SafeLoader.construct_yaml_str)
schema = json.load(open(sys.argv[1]))
jsonschema.Draft7Validator.check_schema(schema)
for path in sys.argv[2:]:
    valid = jsonschema.Draft7Validator(schema).is_valid(yaml.safe_load(open(path)))
    print(path, "valid" if valid else "invalid")
END
}

@test "check finds the policy at the repository's root" {
    new_repository
    write_policy
    mkdir src && cd src
    gate check
    expect_status 0
    expect_output "perfgate.yml is valid: 2 benchmarks, 1 profile."
}

@test "outside a repository, check reads the current folder's policy or the file named" {
    write_policy
    gate check
    expect_status 0
    mv perfgate.yml other.yml
    gate check other.yml
    expect_status 0
    gate check --policy other.yml --profile quick --json
    expect_json '.valid and .profiles == ["quick"] and
        .benchmarks[1] == {name: "render", kind: "harness", enabled: false}'
}

@test "a mistake is shown with its place and a hint" {
    write perfgate.yml 'benchmarks:' '  parse:' '    run: ./parse' '    treshold: 5%'
    gate check
    expect_status 2
    expect_stderr "perfgate.yml:4:5"
    expect_stderr "threshold"
    gate check --json
    expect_status 2
    expect_json '.verdict == "none" and .error.kind == "policy"'
}

@test "an unknown profile is answered with the known ones" {
    write_policy
    gate check --profile nightly
    expect_status 2
    expect_stderr "quick"
}

@test "a policy that is missing, misnamed, binary or endless is refused" {
    write_policy perfgate.yaml
    gate check
    expect_status 2
    expect_stderr "Rename perfgate.yaml"
    for file in "$PERFGATE" /dev/zero .; do
        gate check "$file" --json
        expect_status 2
        expect_json '.error.kind == "policy"'
    done
}

@test "arguments that contradict each other are refused" {
    write_policy
    gate check perfgate.yml --policy perfgate.yml
    expect_status 2
    gate check --reference --json
    expect_status 2
    expect_json '.error.kind == "usage"'
}

@test "the schema, the reference and the manual are as 'make policy-files' writes them" {
    "$PERFGATE" check --schema | diff - "$PROJECT/config/perfgate.schema.json"
    "$PERFGATE" check --reference | diff - "$PROJECT/config/reference.yml"
    sed -n '/^<!-- keys:/,/^<!-- end of keys/{//!p}' "$PROJECT/gate/docs/policy.md" >keys.md
    "$PERFGATE" check --keys | diff - keys.md
}

@test "the schema takes good policies" {
    write_policy profiles.yml
    write anchors.yml 'x-all: &all {run: [./a, 1], warmup: 3, floor: 0, metrics: [memory]}' \
        'benchmarks: {a: {<<: *all, exit_codes: 1, paths: src, env: {N: 1}}}'
    awk '/^```/ { on = /yaml/ && !seen++; next } on' "$PROJECT/gate/docs/policy.md" >manual.yml
    for file in *.yml; do
        gate check "$file"
        expect_status 0
    done
    run -0 schema_verdicts ./*.yml "$PROJECT/config/reference.yml"
    expect_no_output invalid
}

@test "the schema refuses bad policies, as check does" {
    local count=0 line
    while read -r line; do
        write "bad$((++count)).yml" "$line"
        gate check "bad$count.yml"
        expect_status 2
    done <<'END'
{}
{benchmarks: {a: {}}}
{benchmarks: {a: {run: x, serve: y, load: {rate: 1/s, requests: [{path: /}]}}}}
{benchmarks: {a: {run: x, treshold: 5%}}}
{benchmarks: {a: {run: x, threshold: 5}}}
{benchmarks: {a: {run: x, time_budget: "30"}}}
{benchmarks: {a: {run: x, rounds: 0}}}
{benchmarks: {a: {run: x, pairing: both}}}
{benchmarks: {a: {run: x, stop_at: {disk: 1GiB}}}}
{benchmarks: {a: {run: x, metrics: {time: {rounds: 9}}}}}
{benchmarks: {a: {tests: {match: x}}}}
{benchmarks: {a: {serve: x, load: {rate: 1/s, requests: [{method: GET}]}}}}
{benchmarks: {a: {run: x}}, accept: [{benchmark: a}]}
{benchmarks: {a: {run: x}}, profiles: {p: {version: 1}}}
END
    run -0 schema_verdicts bad*.yml
    [[ $(grep -c ' invalid$' <<<"$output") == "$count" ]] || complain "expected $count invalid"
}
