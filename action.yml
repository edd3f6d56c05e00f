name: adr-ledger
description: Check a change against the architecture decisions, and show what it did to the rules.

inputs:
  root:
    description: The folder that holds the ledger, if it is not the top of the repository.
    default: .
  base:
    description: >-
      What to compare with. By default, a pull request's target branch, a merge queue's base,
      or the commit before a push. `none` compares with nothing.
    default: ""
  args:
    description: More options for `adr validate`, separated by white space, such as `--stage ci`.
    default: ""
  name:
    description: Names the artifact and the comment. Give each use in one workflow its own.
    default: adr-ledger
  comment:
    description: Whether to keep a comment on the pull request.
    default: "true"
  token:
    description: The token that posts the comment. The step that runs checks is not given it.
    default: ${{ github.token }}
  comment-author:
    description: With a GitHub App's token, the login that it posts as, such as `my-app[bot]`.
    default: ""
  python-version:
    description: The Python that adr-ledger runs on. The job's own is left as it is.
    default: "3.13"

outputs:
  exit-status:
    description: The exit status of `adr validate`.
    value: ${{ steps.validate.outputs.exit-status }}
  reports:
    description: The folder with report.md, report.html, report.json, report.sarif and witnesses/.
    value: ${{ steps.validate.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Refuse a privileged event
      if: github.event_name == 'pull_request_target'
      shell: bash
      run: |
        echo "::error title=adr-ledger::Use the pull_request event. Under pull_request_target, either the wrong code is checked or a stranger's commands run with your secrets."
        exit 1

    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - name: Install adr-ledger
      id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps the checked-out repository off the import path.
      run: |
        venv="$(mktemp -d "$RUNNER_TEMP/adr-ledger-venv.XXXXXX")"
        # This Python looks for its library where GitHub's own runners keep it. In a container, or
        # on a runner of your own, it must be told. That comes last, to leave the job's own Python alone.
        library=""
        if ! "$PYTHON" -I -c "" 2> /dev/null; then
          library="$(dirname "$PYTHON")/../lib"
          export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$library"
        fi
        "$PYTHON" -I -m venv "$venv"
        bin="$venv/bin"
        [[ -d "$bin" ]] || bin="$venv/Scripts"
        "$bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "adr=$bin/adr-ledger" >> "$GITHUB_OUTPUT"
        echo "library=$library" >> "$GITHUB_OUTPUT"

    # In a container the checkout belongs to the runner's user, and git refuses to read it as another.
    - name: Let git read the checkout
      if: job.container.id
      shell: bash
      env:
        ROOT: ${{ inputs.root }}
      run: |
        cd "$ROOT" || exit 0 # `adr validate` reports a wrong root
        until [[ -e .git || "$PWD" == / ]]; do cd ..; done
        git config --global --add safe.directory "$(pwd -P)"

    - name: Validate
      id: validate
      shell: bash
      env:
        ADR: ${{ steps.install.outputs.adr }}
        LIBRARY: ${{ steps.install.outputs.library }}
        ROOT: ${{ inputs.root }}
        ARGS: ${{ inputs.args }}
        BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        BEFORE_PUSH: ${{ github.event_name == 'push' && github.event.before || '' }}
      run: |
        [[ -z "$LIBRARY" ]] || export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$LIBRARY"
        reports="$(mktemp -d "$RUNNER_TEMP/adr-ledger.XXXXXX")"
        options=(--root "$ROOT" --format github --witness-dir "$reports/witnesses")
        options+=(--output "markdown=$reports/report.md" --output "html=$reports/report.html")
        options+=(--output "json=$reports/report.json" --output "sarif=$reports/report.sarif")
        read -r -d '' -a more <<< "$ARGS" || true

        if [[ -z "$BASE" && -n "${GITHUB_BASE_REF:-}" ]]; then
          BASE="origin/$GITHUB_BASE_REF"
        elif [[ -z "$BASE" && "$BEFORE_PUSH" =~ [1-9a-f] ]]; then # all zeros for a new branch
          if git -C "$ROOT" cat-file -e "$BEFORE_PUSH^{commit}" 2> /dev/null; then
            BASE="$BEFORE_PUSH"
          else
            echo "::warning title=adr-ledger::Loosenings were not looked for: the commit before this push is not here. It was force-pushed away, or the checkout lacks fetch-depth: 0."
          fi
        fi
        [[ -z "$BASE" || "$BASE" == none ]] || options+=(--base "$BASE")

        status=0
        "$ADR" validate "${options[@]}" "${more[@]}" 2> "$reports/errors.txt" || status=$?

        # An error quotes the ledger, and no line of that may pass for a workflow command.
        token="$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
        echo "::stop-commands::$token"
        cat "$reports/errors.txt"
        echo "::$token::"

        # Without a report of its own, such a run would leave the last comment standing, green or not.
        if [[ "$status" != [013] || ! -s "$reports/report.md" ]]; then
          [[ "$status" != 0 ]] || status=2
          echo "::error title=adr-ledger::Nothing was decided: adr validate exited $status. The summary says why."
          printf '### ❌ Nothing was decided: adr validate exited %s\n\n' "$status" > "$reports/report.md"
          head -n 50 "$reports/errors.txt" | cut -b 1-1000 | sed 's/^/    /' >> "$reports/report.md"
        fi
        cat "$reports/report.md" >> "$GITHUB_STEP_SUMMARY"
        echo "reports=$reports" >> "$GITHUB_OUTPUT"
        echo "exit-status=$status" >> "$GITHUB_OUTPUT"

    - name: Comment
      if: inputs.comment == 'true' && github.event.pull_request
      continue-on-error: true # trouble with the API is no verdict
      shell: bash
      env:
        ADR: ${{ steps.install.outputs.adr }}
        LIBRARY: ${{ steps.install.outputs.library }}
        REPORTS: ${{ steps.validate.outputs.reports }}
        NAME: ${{ inputs.name }}
        AUTHOR: ${{ inputs.comment-author }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        [[ -z "$LIBRARY" ]] || export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$LIBRARY"
        "$ADR" comment "$REPORTS/report.md" --name "$NAME" --author "$AUTHOR"

    # GitHub Enterprise Server has only version 3 of this action, and github.com fails any job that names it.
    - name: Keep the witness and the reports
      if: github.server_url == 'https://github.com' || endsWith(github.server_url, '.ghe.com')
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.validate.outputs.reports }}
        overwrite: true # a job that is run again uploads again

    - name: Pass or fail
      shell: bash
      env:
        STATUS: ${{ steps.validate.outputs.exit-status }}
      run: exit "$STATUS"
