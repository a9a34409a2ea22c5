# Copy to .github/workflows/. Set the repository variable ARCHMAP_REPOSITORY to your copy of ArchMap (owner/name).
name: affected tests

on:
  pull_request:
  push:
    branches: [main]

defaults:
  run:
    shell: bash # with pipefail

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # --since needs the commit that the branch started from
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: |
          pipx install "git+https://github.com/${{ vars.ARCHMAP_REPOSITORY }}"
          pip install -r requirements.txt pytest

      - name: Run the affected tests
        if: github.event_name == 'pull_request'
        # pytest exits 5 when markers deselect all that it is given.
        run: |
          archmap . diff --since "origin/$GITHUB_BASE_REF..." --output "$RUNNER_TEMP/archmap" --tests --runner pytest -z |
            xargs -0 -r sh -c 'python -m pytest "$@" || [ $? = 5 ]' sh

      - name: Run every test
        if: github.event_name == 'push'
        run: python -m pytest
