# What every perfgate job extends. PERFGATE_SOURCE must be the address of perfgate's repository, and
# PERFGATE_RELEASES the one under which each tag has a folder of executables: GitHub's form, as below,
# or that of a generic package on GitLab. Pin a release, such as v1.2.3, in PERFGATE_REF: the job
# then fetches one executable. Otherwise it builds perfgate from source.
# For the status and the comment, add a masked variable GITLAB_TOKEN: an access token with the `api`
# scope and the Developer role. Clear "Protect variable", or merge requests will not get it.
.perfgate:
  image: debian:13 # or any Debian or Ubuntu image that has what the policy's build needs
  variables:
    PERFGATE_SOURCE: https://YOUR-HOST/YOUR-ORG/perfgate.git
    PERFGATE_RELEASES: https://YOUR-HOST/YOUR-ORG/perfgate/releases/download
    PERFGATE_REF: main
    PERFGATE_CACHE: $CI_PROJECT_DIR/.perfgate/cache/builds
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
  cache: # a merge request may read the default branch's, and writes only its own
    key: perfgate$CI_MERGE_REQUEST_IID-$CI_COMMIT_REF_SLUG
    fallback_keys: [perfgate-$CI_DEFAULT_BRANCH]
    paths: [.perfgate/cache/]
    when: always
  before_script:
    - |
      # need COMMAND PACKAGE...
      need() {
        command -v "$1" >/dev/null || { shift && apt-get update -qq && apt-get install -qqy "$@" >/dev/null; }
      }
      download() (
        file=perfgate-${PERFGATE_REF#v}-linux-$(uname -m) from=$PERFGATE_RELEASES/$PERFGATE_REF
        [ "$PERFGATE_REF" != "${PERFGATE_REF#v}" ] && cd "$(mktemp -d)" &&
          curl -fsSL --retry 3 -O "$from/$file" -O "$from/SHA256SUMS" &&
          grep "[ *]$file\$" SHA256SUMS | sha256sum -c - && install "$file" "$bin/perfgate"
      )
      build() (
        echo "No executable of $PERFGATE_REF could be verified, so it is built from source."
        cd "$(mktemp -d)" && git clone --quiet --depth 1 --branch "$PERFGATE_REF" "$PERFGATE_SOURCE" . &&
          ci/install-packages build && make -s -j"$(nproc)" && install build/perfgate "$bin/"
      )
      bin=$CI_PROJECT_DIR/.perfgate/bin
      mkdir -p "$bin" && echo '*' >.perfgate/.gitignore
      need git git ca-certificates && need curl curl ca-certificates || exit 2
      command -v perfgate || download || build || exit 2
      export PATH="$bin:$PATH"
    - | # The runner fetches only the candidate's Git LFS files. If this fails, perfgate names those that it needs.
      if git grep -q filter=lfs -- '*.gitattributes' && need git-lfs git-lfs; then
        for revision in HEAD "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-HEAD^}}"; do
          git -c lfs.fetchrecentrefsdays=0 -c lfs.fetchrecentcommitsdays=7 lfs fetch --recent origin "$revision" || true
        done
      fi
    # Install here what the policy's build needs.
  artifacts:
    when: always
    paths: [perfgate-run/]
    reports:
      junit: perfgate-run/junit.xml
