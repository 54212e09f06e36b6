# Measures the day's commits, adds the run to the history, and fails on a new change point or creep.
# Add a pipeline schedule, and to the policy a profile such as
#   nightly: {base: "before:24h", select: all}
# With a masked variable PERFGATE_WEBHOOK_URL, a night that is not green is sent to a chat.
perfgate nightly:
  extends: .perfgate
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  resource_group: perfgate-history # one writer of the history at a time
  cache: # several runners need a shared cache for this
    key: perfgate-history
    paths: [perfgate-history/]
    when: always
  script:
    - status=0
    - perfgate run --profile nightly --out perfgate-run || status=$?
    - mkdir -p perfgate-history
    - perfgate history add perfgate-run --db perfgate-history/history.db
    - perfgate history report --db perfgate-history/history.db >perfgate-history/history.html
    - perfgate history changes --db perfgate-history/history.db
    - exit "$status"
  after_script:
    - |
      if [ -n "$PERFGATE_WEBHOOK_URL" ]; then
        perfgate publish perfgate-run --to webhook --name perfgate/nightly --silent-when-green
      fi
  artifacts: # with a copy of the history, for when the cache is lost
    paths: [perfgate-run/, perfgate-history/]
