name: perfgate
description: Builds perfgate, runs it, keeps and publishes the result, and fails unless it is green.

inputs:
  args:
    description: >-
      The command and its options, without --out: "run", "run --profile release" or "merge shards".
      Empty only puts perfgate on PATH.
    default: run
  out:
    description: The run's folder.
    default: perfgate-run
  artifact:
    description: The name to keep that folder under. Empty keeps nothing.
    default: perfgate-run
  publish:
    description: Whether to post the status, the comment, the summary and annotations.
    default: "true"
  publish-args:
    description: Options for `perfgate publish`, such as --silent-when-green.
    default: ""
  token:
    description: "A token with `statuses: write` and `pull-requests: write`."
    default: ${{ github.token }}
  webhook-url:
    description: A Slack-style incoming webhook to tell as well.
    default: ""

outputs:
  verdict:
    description: green, red or none.
    value: ${{ steps.run.outputs.verdict }}

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: '"$GITHUB_ACTION_PATH/step" identify'
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/perfgate-bin
        key: perfgate-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/step" install'
    - id: run
      if: inputs.args != ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/step" run'
      env:
        ARGS: ${{ inputs.args }}
        OUT: ${{ inputs.out }}
    - if: inputs.args != '' && inputs.artifact != ''
      uses: actions/upload-artifact@v4
      continue-on-error: true
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.out }}
        overwrite: true
    - if: inputs.args != '' && inputs.publish == 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/step" publish'
      env:
        ARGS: ${{ inputs.publish-args }}
        OUT: ${{ inputs.out }}
        GITHUB_TOKEN: ${{ inputs.token }}
        PERFGATE_WEBHOOK_URL: ${{ inputs.webhook-url }}
    - if: inputs.args != ''
      shell: bash
      run: test "$VERDICT" = green
      env:
        VERDICT: ${{ steps.run.outputs.verdict }}
