# Signs a run of each commit that is pushed to main, and keeps it on the branch adr-witnesses.
# Save it in .github/workflows/, beside the workflow for pull requests.
name: Signed witnesses

on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  # A workflow starts once for a push, and an auditor needs a run of each of its first-parent commits.
  push:
    runs-on: ubuntu-latest
    outputs:
      commits: ${{ steps.list.outputs.commits }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: List the commits
        id: list
        env:
          BEFORE_PUSH: ${{ github.event.before }}
        run: |
          commits="$(git rev-list --first-parent "$BEFORE_PUSH..HEAD" 2> /dev/null || true)"
          [[ -n "$commits" ]] || commits="$(git rev-parse HEAD)" # a new branch, or a force push
          if (($(wc -l <<< "$commits") > 256)); then
            echo "::warning title=adr-ledger::Only the last 256 commits of this push get a run, since a matrix holds no more."
          fi
          echo "commits=[$(head -n 256 <<< "$commits" | sed 's/.*/"&"/' | paste -sd , -)]" >> "$GITHUB_OUTPUT"

  # This job runs the repository's commands, so it has no secret.
  validate:
    needs: push
    strategy:
      fail-fast: false
      matrix:
        commit: ${{ fromJSON(needs.push.outputs.commits) }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ matrix.commit }}
          fetch-depth: 0
          persist-credentials: false
      # If constraints run commands, install what those need here.
      - uses: YOUR_ORG/adr-ledger@main # the same commit as ADR_LEDGER below
        with:
          name: adr-ledger-${{ matrix.commit }}

  # This job has the key, so it runs nothing from the repository.
  sign:
    needs: [push, validate]
    if: ${{ !cancelled() }} # a failed run is evidence too
    runs-on: ubuntu-latest
    environment: witnesses # holds the secret; allow only main to use it
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: actions/download-artifact@v8
        with:
          pattern: adr-ledger-*
          path: ${{ runner.temp }}/unsigned # outside the work tree, so that it cannot replace a file
      - name: Install adr-ledger
        env:
          ADR_LEDGER: git+https://example.com/your/adr-ledger.git@COMMIT
        working-directory: ${{ runner.temp }}
        run: pipx install "$ADR_LEDGER"
      - name: Recompute and sign
        env:
          ADR_SIGNING_KEY: ${{ secrets.ADR_SIGNING_KEY }}
          COMMITS: ${{ join(fromJSON(needs.push.outputs.commits), ' ') }}
        run: |
          status=0
          for commit in $COMMITS; do
            git checkout --quiet --detach "$commit"
            runs="$RUNNER_TEMP/unsigned/adr-ledger-$commit"
            [[ -d "$runs" ]] || runs="$RUNNER_TEMP/unsigned" # a lone artifact gets no folder of its own
            adr-ledger sign "$runs/witnesses" --witness-dir "$RUNNER_TEMP/signed" || status=$?
          done
          git checkout --quiet --detach "${COMMITS%% *}" # the newest, whose trust file is today's
          exit "$status"
      - name: Archive
        if: ${{ !cancelled() }}
        # Another push's job may get there first, so it fetches and tries again.
        run: |
          for pause in 0 5 15 45; do
            sleep "$pause"
            git fetch --quiet origin
            adr-ledger archive "$RUNNER_TEMP/signed"
            git push --quiet origin adr-witnesses && exit 0
          done
          exit 1
