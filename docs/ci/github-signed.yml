# Signs the run of each push to main, and keeps it on the branch adr-witnesses.
# Save it in .github/workflows/, beside the workflow for pull requests.
name: Signed witnesses

on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  # This job runs the repository's commands, so it has no secret.
  validate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      # If constraints run commands, install what those need here.
      - uses: YOUR_ORG/adr-ledger@main # the same commit as ADR_LEDGER below

  # This job has the key, so it runs nothing from the repository.
  sign:
    needs: validate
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
          name: adr-ledger
          path: ${{ runner.temp }}/unsigned # outside the work tree, so that it cannot replace a file
      - name: Install adr-ledger
        env:
          ADR_LEDGER: git+https://example.com/your/adr-ledger.git@COMMIT
        working-directory: ${{ runner.temp }}
        run: pipx install "$ADR_LEDGER"
      - name: Recompute and sign
        env:
          ADR_SIGNING_KEY: ${{ secrets.ADR_SIGNING_KEY }}
        run: adr-ledger sign "$RUNNER_TEMP/unsigned/witnesses" --witness-dir "$RUNNER_TEMP/signed"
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
