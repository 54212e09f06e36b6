# Blocks a merge that makes a benchmark worse, once "Pipelines must succeed" is on.
perfgate:
  extends: .perfgate
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - perfgate run --out perfgate-run
  after_script: # runs after a red too, and cannot change the job's result
    - perfgate publish perfgate-run --report-url "$CI_JOB_URL/artifacts/file/perfgate-run/report.html"
