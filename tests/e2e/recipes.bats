#!/usr/bin/env bats
# The pipeline recipes in ci/recipes.

load helpers

RECIPES=$PROJECT/ci/recipes

setup() {
    enter_sandbox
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
    local compare="compare --harness plain 'echo t 1 s'" step=$RECIPES/github/action/step
    ARGS="$compare 'echo t 1 s'" "$step" run
    ARGS="$compare 'echo t 2 s'" "$step" run
    ARGS="--to github --api-url http://127.0.0.1:1" run "$step" publish
    expect_status 0
    expect_output "::warning"
    ARGS="run --no-such-option" "$step" run
    [[ $(<outputs) == $'verdict=green\nverdict=red\nverdict=none' && ! -e $OUT/result.json ]]
}

# nightly_script SYSTEM: the commands of its nightly recipe; on GitHub, those of the action too.
nightly_script() {
    /usr/bin/python3 - "$RECIPES" "$1" <<'EOF'
import re, sys, yaml
folder, system = sys.argv[1:]
if system == "jenkins":
    text = open(f"{folder}/jenkins/nightly.Jenkinsfile").read()
    measure, history = re.search(r"sh '(.*)'", text)[1], text.split("'''")[1]
    print(f"status=0; {measure} || status=$?", history, "exit $status", sep="\n")
elif system == "gitlab":
    print(*yaml.safe_load(open(f"{folder}/gitlab/nightly.yml"))["perfgate nightly"]["script"], sep="\n")
else:
    steps = yaml.safe_load(open(f"{folder}/github/nightly.yml"))["jobs"]["nightly"]["steps"]
    arguments = next(step["with"]["args"] for step in steps if "args" in step.get("with", {}))
    history = next(step["run"] for step in steps if "run" in step)
    print(f"status=0; perfgate {arguments} --out perfgate-run || status=$?", history, "exit $status", sep="\n")
EOF
}

@test "each nightly recipe keeps its run in the history: green, red, or on a day without commits" {
    local system day=$((24 * 3600)) now
    now=$(date +%s)
    PATH=${PERFGATE%/*}:$PATH
    GIT_COMMITTER_DATE="$((now - 3 * day)) +0000" replayed
    echo 'profiles: {nightly: {base: "before:24h", select: all}}' >>perfgate.yml
    write .gitignore "perfgate-*"
    GIT_COMMITTER_DATE="$((now - 2 * day)) +0000" commit
    run sh -ec "$(nightly_script github)"
    expect_status 0
    candidate figures.txt "latency 101 ms"
    run sh -ec "$(nightly_script github)"
    expect_status 0
    candidate figures.txt "latency 150 ms"
    for system in github gitlab jenkins; do
        rm perfgate-history/history.html
        run sh -ec "$(nightly_script "$system")"
        expect_status 1
        grep -q '</html>' perfgate-history/history.html
    done
    gate history list --db perfgate-history/history.db --json
    expect_json '.runs | length == 5'
}
