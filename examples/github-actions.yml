# Copy to .github/workflows/. Set the repository variable ARCHMAP_REPOSITORY to your copy of ArchMap (owner/name).
name: affected tests

on:
  pull_request:
  push:
    branches: [main]

jobs:
  test:
    runs-on: ubuntu-latest
    env:
      ARCHMAP_EMBEDDER: hash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ARCHMAP_REPOSITORY }}
          path: .archmap-tool # hidden, so it is not mapped
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: pip install -r .archmap-tool/requirements.txt -r requirements.txt pytest

      - uses: actions/cache/restore@v4
        with:
          path: archmap
          key: archmap-${{ github.sha }}
          restore-keys: archmap-
      - name: Select tests and update the map
        run: |
          python .archmap-tool/archmap . diff --tests > "$RUNNER_TEMP/selected" 2> "$RUNNER_TEMP/warnings" || status=$?
          cat "$RUNNER_TEMP/warnings"
          [ -z "${status:-}" ]
          doit -f .archmap-tool/dodo.py project=.
      - name: Run them
        run: |
          if grep -q run-everything "$RUNNER_TEMP/warnings"; then
            python -m pytest
          else
            sed -n '/\.py$/s|^|./|p' "$RUNNER_TEMP/selected" | tr '\n' '\0' | xargs -0 -r python -m pytest
          fi

      # Only a green main becomes what later runs are compared with.
      - uses: actions/cache/save@v4
        if: github.event_name == 'push'
        with:
          path: archmap
          key: archmap-${{ github.sha }}
