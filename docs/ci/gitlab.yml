# Add this job to .gitlab-ci.yml.
architecture-decisions:
  image: python:3.13 # it has git; the slim image does not
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH # Code Quality compares with this branch's report
  variables:
    GIT_DEPTH: "0" # the rules are compared with those at the merge base
    ADR_LEDGER: git+https://example.com/your/adr-ledger.git@COMMIT
    ADR_ROOT: . # the folder that holds the ledger
  before_script:
    - python -I -m pip install --quiet "$ADR_LEDGER"
  script:
    # A pipeline runs once for a push, so its earlier commits are witnessed here. Only the last can fail it.
    - |
      earlier="$(mktemp -d)"
      if [ "${CI_PIPELINE_SOURCE:-}" = push ]; then
        for commit in $(git rev-list --first-parent --skip=1 "$CI_COMMIT_BEFORE_SHA..HEAD" 2> /dev/null); do
          git checkout --quiet --detach "$commit"
          adr-ledger validate --root "$ADR_ROOT" --witness-dir "$earlier" || true
        done
        git checkout --quiet --detach "$CI_COMMIT_SHA"
      fi
    # The first is set only where the pipeline runs on the merged result.
    - base="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}"
    # A push is compared with the commit before it, which is all zeros for a new branch.
    - |
      if [ "${CI_PIPELINE_SOURCE:-}" = push ] && [ -n "$(echo "$CI_COMMIT_BEFORE_SHA" | tr -d 0)" ]; then
        base="$(git rev-parse --quiet --verify "$CI_COMMIT_BEFORE_SHA^{commit}")" ||
          echo "Loosenings were not looked for: the commit before this push is not here."
      fi
    - status=0
    - >-
      adr-ledger validate --root "$ADR_ROOT" ${base:+--base "$base"}
      --witness-dir adr-reports/witnesses
      --output gitlab=adr-reports/code-quality.json
      --output junit=adr-reports/junit.xml
      --output html=adr-reports/report.html
      || status=$?
    # Had they been in the checkout sooner, it would have differed from its commit.
    - mkdir -p adr-reports/witnesses && cp -R "$earlier/." adr-reports/witnesses
    - exit "$status"
  artifacts:
    when: always
    paths: [adr-reports/]
    reports:
      codequality: adr-reports/code-quality.json
      junit: adr-reports/junit.xml
