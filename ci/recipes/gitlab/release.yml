# Every benchmark against the last release, started by hand. The artifacts hold report.html.
# The policy needs a profile such as
#   release: {base: "tag:v*", select: all, inconclusive: red, removed: red}
perfgate release:
  extends: .perfgate
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule"
      when: manual
      allow_failure: true # until it is started, it holds nothing up
  script:
    - git fetch --quiet --tags origin
    - perfgate run --profile release --out perfgate-run
