#!/usr/bin/env bats
# The pipeline recipes in ci/recipes.
# shellcheck disable=SC2030,SC2031 # each test has its own variables

load helpers

RECIPES=$PROJECT/ci/recipes
STEP=$RECIPES/github/action/step

setup() {
    enter_sandbox
    SERVER=$BATS_TEST_TMPDIR/server
}

teardown() {
    [[ ! -e $SERVER/pid ]] || kill "$(<"$SERVER/pid")"
}

@test "the GitHub recipes pass actionlint, with the action's inputs checked" {
    command -v actionlint >/dev/null || skip "actionlint is not on PATH"
    new_repository
    mkdir -p .github/workflows
    cp -r "$RECIPES/github/action" action
    for recipe in "$RECIPES"/github/*.yml; do
        sed 's|YOUR-ORG/perfgate/ci/recipes/github/action@main|./action|' "$recipe" \
            >".github/workflows/${recipe##*/}"
    done
    actionlint "$RECIPES"/github/*.yml
    actionlint
}

@test "every option that a recipe gives to a command exists" {
    local command rest option count=0
    while read -r command rest; do
        [[ $command != history ]] || command="history ${rest%% *}"
        # shellcheck disable=SC2086 # two words for history
        gate $command --help
        expect_status 0
        for option in $rest; do
            [[ $option != --* ]] || expect_output "$option "
        done
        count=$((count + 1))
    done < <(grep -rhE -v '^\s*(#|//)|description' "$RECIPES" | sed 's/publish-args:/perfgate publish/' |
        sed -nE 's/.*(perfgate|args:) ((run|merge|publish|history) .*)/\2/p')
    ((count > 20))
}

@test "the action keeps the verdict through a failure to publish" {
    export RUNNER_TEMP=$TMPDIR GITHUB_OUTPUT=$PWD/outputs OUT="my run"
    mkdir "$TMPDIR/perfgate-bin"
    ln -s "$PERFGATE" "$TMPDIR/perfgate-bin/perfgate"
    local compare="compare --harness plain 'echo t 1 s'"
    ARGS="$compare 'echo t 1 s'" "$STEP" run
    ARGS="$compare 'echo t 2 s'" "$STEP" run
    ARGS="--to github --api-url http://127.0.0.1:1" run "$STEP" publish
    expect_status 0
    expect_output "::warning"
    ARGS="run --no-such-option" "$STEP" run
    [[ $(<outputs) == $'verdict=green\nverdict=red\nverdict=none' && ! -e $OUT/result.json ]]
}

@test "the action fails in one way for red, and in another for no verdict" {
    export RUNNER_TEMP=$TMPDIR
    VERDICT=green "$STEP" conclude
    VERDICT=red run -1 "$STEP" conclude
    VERDICT=none run -2 "$STEP" conclude
    expect_output "no verdict"
}

# Serves release v9.9.9 at $URL/releases/download. Its executable hands over to the one under test.
serve_release() {
    local folder=$SERVER/files/releases/download/v9.9.9
    RELEASE=$folder/perfgate-9.9.9-linux-$(uname -m)
    write "$RELEASE" '#!/bin/sh' "exec '$PERFGATE' \"\$@\""
    (cd "$folder" && sha256sum perfgate-* >SHA256SUMS)
    /usr/bin/python3 -S "$PROJECT/fixtures/forge/files.py" "$SERVER" >"$SERVER/log" 2>&1 3>&- &
    echo $! >"$SERVER/pid"
    while [[ ! -e $SERVER/port ]] && kill -0 $!; do sleep 0.02; done
    URL=http://127.0.0.1:$(<"$SERVER/port")
}

@test "the action takes a release only if its checksum holds" {
    serve_release
    export RUNNER_TEMP=$TMPDIR GITHUB_OUTPUT=$PWD/outputs GITHUB_PATH=$PWD/path REF=v9.9.9 \
        RELEASES=$URL/releases/download
    "$STEP" download
    "$(<path)/perfgate" --version
    [[ ! -e outputs ]]
    rm "$(<path)/perfgate"
    echo '# altered' >>"$RELEASE"
    run -0 "$STEP" download
    expect_output "built from source"
    [[ $(<outputs) == digest=* && ! -e $TMPDIR/perfgate-bin/perfgate ]]
}

@test "the action neither begins a history when the forge is away, nor overwrites a longer one" {
    export HISTORY_URL=$PWD/forge.git HISTORY_REF=refs/perfgate/history
    RUNNER_TEMP=$PWD/one run ! "$STEP" load-history
    git init -q --bare forge.git
    for job in one two; do
        RUNNER_TEMP=$PWD/$job "$STEP" load-history
        write $job/perfgate-history/history.db $job
    done
    RUNNER_TEMP=$PWD/one "$STEP" save-history
    RUNNER_TEMP=$PWD/two run ! "$STEP" save-history
    [[ $(git -C forge.git show "$HISTORY_REF:history.db") == one ]]
}

nightly_project() {
    replayed
    echo 'profiles: {nightly: {select: all}}' >>perfgate.yml
    write .gitignore "perfgate-*"
    commit
}

# gitlab_job FILE JOB: runs it as a runner does, in a clean checkout.
gitlab_job() {
    git clean -qdfx
    run env CI_PROJECT_DIR="$PWD" PERFGATE_REF=v9.9.9 PERFGATE_RELEASES="$URL/releases/download" \
        PERFGATE_SOURCE="$PWD/none" CI_API_V4_URL="$URL" CI_PROJECT_ID=42 CI_COMMIT_REF_SLUG=main \
        bash -eo pipefail -c "$(/usr/bin/python3 -c '
import sys, yaml
setup, jobs = (yaml.safe_load(open(path)) for path in sys.argv[1:3])
print(*setup[".perfgate"]["before_script"], *jobs[sys.argv[3]]["script"], sep="\n")
' "$RECIPES/gitlab/setup.yml" "$RECIPES/gitlab/$1" "$2")"
}

@test "GitLab's nightly job keeps its history, also through a registry that is away" {
    serve_release
    nightly_project
    gitlab_job nightly.yml "perfgate nightly"
    expect_status 0
    candidate figures.txt "latency 150 ms"
    mkdir "$BATS_TEST_TMPDIR/bin" && ln -s "$PERFGATE" "$BATS_TEST_TMPDIR/bin/perfgate"
    touch "$SERVER/down"
    PATH=$BATS_TEST_TMPDIR/bin:$PATH gitlab_job nightly.yml "perfgate nightly"
    expect_status 2
    expect_output "answered 403"
    rm "$SERVER/down"
    gitlab_job nightly.yml "perfgate nightly"
    expect_status 1
    grep -q '</html>' perfgate-run/history.html
    gate history list --db "$SERVER/files/projects/42/packages/generic/perfgate-history/main/history.db" --json
    expect_json '[.runs[].verdict] == ["green", "red"]'
}

# jenkins_steps FILE: the commands of its sh steps before the post section.
jenkins_steps() {
    /usr/bin/python3 - "$RECIPES/jenkins/$1.Jenkinsfile" <<'EOF'
import re, sys
for long, short in re.findall(r"sh (?:'{3}(.*?)'{3}|'(.*?)'\n)", open(sys.argv[1]).read().split("post {")[0], re.S):
    print(f"sh -e <<'END' || status=$?\n{long or short}\nEND")
print("exit ${status:-0}")
EOF
}

@test "Jenkins's nightly job keeps its history" {
    nightly_project
    PATH=${PERFGATE%/*}:$PATH
    export GIT_URL=$BATS_TEST_TMPDIR/forge.git HISTORY=$TMPDIR/history
    git init -q --bare "$GIT_URL"
    run -0 sh -c "$(jenkins_steps nightly)"
    candidate figures.txt "latency 150 ms"
    run -1 sh -c "$(jenkins_steps nightly)"
    git -C "$GIT_URL" show refs/perfgate/history:history.db >kept.db
    gate history list --db kept.db --json
    expect_json '[.runs[].verdict] == ["green", "red"]'
}

@test "Jenkins's merge check works in a checkout of the request's head alone" {
    replayed
    git checkout -q --detach
    candidate figures.txt "latency 150 ms"
    git update-ref refs/pull/7/head HEAD
    git init -q ../job && cd ../job
    git config remote.origin.url ../work
    git fetch -q origin refs/pull/7/head:refs/remotes/origin/PR-7
    git checkout -q origin/PR-7
    PATH=${PERFGATE%/*}:$PATH JENKINS_URL=http://127.0.0.1/ CHANGE_ID=7 CHANGE_TARGET=main \
        run -1 sh -c "$(jenkins_steps change-request)"
    expect_output "the merge base with origin/main"
}

# expect_yaml FILE FILTER
expect_yaml() {
    run -0 /usr/bin/python3 -c 'import json, sys, yaml; print(json.dumps(yaml.safe_load(open(sys.argv[1]))))' "$1"
    expect_json "$2"
}

@test "init pins this version, and sets up each toolchain that it finds" {
    new_repository
    local version
    version=$("$PERFGATE" --version)
    for file in Cargo.toml server/go.mod web/package.json web/yarn.lock web/.nvmrc api/pom.xml \
        tools/requirements.txt meson.build docs/build.gradle; do
        write "$file" ""
    done
    gate init --ci github --source tools/perfgate
    expect_yaml .github/workflows/perfgate.yml ".jobs.gate.steps[-1].uses | endswith(\"@v${version#* }\")"
    expect_json '[.jobs.gate.steps[].with // empty] | add | ."go-version-file" == "server/go.mod" and
        ."node-version-file" == "web/.nvmrc" and ."java-version" and ."python-version"'
    expect_output "pip install pytest pytest-benchmark setuptools -r tools/requirements.txt"
    expect_output "(cd ./server && go mod download)"
    expect_no_output gradle
    if command -v actionlint >/dev/null; then actionlint; fi
    gate init --ci gitlab --source https://forge.invalid/tools/perfgate.git
    expect_yaml .gitlab-ci.yml ".[\".perfgate\"].variables.PERFGATE_REF == \"v${version#* }\""
    expect_json '.[".perfgate"] | .image == "rust:1" and (.before_script | any(startswith("need go "))) and
        (.variables | .CARGO_HOME and .PERFGATE_RELEASES == "https://forge.invalid/tools/perfgate/releases/download")'
}

@test "init's jobs get the versions and the dependencies that the project asks for" {
    new_repository
    expect_image() {
        rm -f .gitlab-ci.yml
        gate init --ci gitlab
        expect_yaml .gitlab-ci.yml ".[\".perfgate\"].image == \"$1\""
    }
    write package.json '{}'
    write .nvmrc v20.11.1
    expect_image node:20.11.1
    write .nvmrc lts/iron
    expect_image node:lts
    for each in '>=3.10, <3.13 3.12' '~=3.11.0 3.11' '~=3.11 3' '>=3.9,<4 3' '==3.10.* 3.10'; do
        write pyproject.toml '[project]' "requires-python = \"${each% *}\"" '[dependency-groups]' 'dev = []'
        expect_image "python:${each##* }"
    done
    write .python-version 3.11
    gate init --ci github
    expect_yaml .github/workflows/perfgate.yml 'any(.jobs.gate.steps[]; .with."python-version" == "3.11")'
    expect_output '--group pyproject.toml:dev'
}

# with_pipeline FILTER LINE...: what init writes beside a pipeline of these lines.
with_pipeline() {
    rm -rf .gitlab
    write .gitlab-ci.yml "${@:2}"
    gate init --ci gitlab
    expect_yaml .gitlab/perfgate.yml "$1"
}

@test "on GitLab, init's job joins the pipeline that has the project's own jobs" {
    new_repository
    local request='(.perfgate.rules[0].if | contains("merge_request_event"))'
    with_pipeline ".workflow and $request" "tests: {script: make}"
    with_pipeline "(.workflow or $request) | not" "tests:" "  script: make" "  only: [branches]"
    with_pipeline "(.workflow | not) and $request" "tests:" "  script: make" "  only: [merge_requests]"
    with_pipeline '.[".perfgate"].stage == "unit-test"' "stages: [build, unit-test]"
    with_pipeline '.[".perfgate"] | has("stage") | not' "stages:" "  - build" "  - test"
}
