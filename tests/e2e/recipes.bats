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
