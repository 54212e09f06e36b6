# What every perfgate job extends. PERFGATE_SOURCE must be the address of perfgate's repository.
# For the status and the comment, add a masked variable GITLAB_TOKEN: a project access token with
# the `api` scope and the Developer role. Clear "Protect variable", or merge requests will not get it.
.perfgate:
  image: debian:12 # or any Debian or Ubuntu image that has what the policy's build needs
  variables:
    PERFGATE_SOURCE: https://YOUR-HOST/YOUR-ORG/perfgate.git
    PERFGATE_REF: main
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
  before_script:
    - |
      if ! command -v perfgate; then
        apt-get update -qq && apt-get install -qqy git ca-certificates
        git clone --quiet --depth 1 --branch "$PERFGATE_REF" "$PERFGATE_SOURCE" /tmp/perfgate
        /tmp/perfgate/ci/install-packages build
        make -s -C /tmp/perfgate -j"$(nproc)"
        install /tmp/perfgate/build/perfgate /usr/local/bin/
      fi
  artifacts:
    when: always
    paths: [perfgate-run/]
    reports:
      junit: perfgate-run/junit.xml
