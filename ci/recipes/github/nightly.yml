# Measures the day's commits, adds the run to the history, and fails on a new change point or creep.
# The policy needs a profile such as
#   nightly: {base: "before:24h", select: all}
# `uses` must name the repository that holds perfgate's source.
name: perfgate nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read
  statuses: write

concurrency: perfgate-nightly # one writer of the history at a time

jobs:
  nightly:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      # A cache cannot be changed, so each night restores the newest and saves another.
      - id: restore
        uses: actions/cache/restore@v4
        with:
          path: perfgate-history
          key: perfgate-history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: perfgate-history-
      # Install here what the policy's build needs.
      - uses: YOUR-ORG/perfgate/ci/recipes/github/action@main
        with:
          args: run --profile nightly
          publish-args: --name perfgate/nightly --silent-when-green
          webhook-url: ${{ secrets.PERFGATE_WEBHOOK_URL }}
      - if: ${{ !cancelled() }}
        run: |
          mkdir -p perfgate-history
          perfgate history add perfgate-run --db perfgate-history/history.db
          perfgate history report --db perfgate-history/history.db >perfgate-history/history.html
          perfgate history changes --db perfgate-history/history.db
      - if: ${{ !cancelled() && steps.restore.outcome == 'success' }}
        uses: actions/cache/save@v4
        with:
          path: perfgate-history
          key: ${{ steps.restore.outputs.cache-primary-key }}
      # The page to read, and a copy of the history for when the cache is lost.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: perfgate-history
          path: perfgate-history
          overwrite: true
