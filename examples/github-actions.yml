# Copy to .github/workflows/. Set the repository variable ARCHMAP_REPOSITORY to your copy of ArchMap (owner/name).
name: ArchMap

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

  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install
        run: pipx install "git+https://github.com/${{ vars.ARCHMAP_REPOSITORY }}"

      - name: Review
        run: |
          archmap . diff --since "origin/$GITHUB_BASE_REF..." --output "$RUNNER_TEMP/archmap" --markdown \
            --fail-on broken-call,broken-import,guard-removed,policy-violated |
            tee "$RUNNER_TEMP/review.md" >> "$GITHUB_STEP_SUMMARY"

      - name: Post the review, or edit the last one
        # A fork's token cannot comment; its review stays in the job's summary.
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          [ -s "$RUNNER_TEMP/review.md" ] || exit 0
          mark='<!-- archmap -->'
          issues="repos/$GITHUB_REPOSITORY/issues"
          own=".[] | select(.user.type == \"Bot\" and (.body | startswith(\"$mark\"))) | .id"
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$own" | tail -n 1)
          if [ -n "$id" ]; then where=(--method PATCH "$issues/comments/$id"); else where=("$issues/$NUMBER/comments"); fi
          { echo "$mark"; cat "$RUNNER_TEMP/review.md"; } | gh api --silent "${where[@]}" --field body=@-
