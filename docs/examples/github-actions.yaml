# Replays a change to the scheduler's configuration, and posts the report on the pull request.
# Copy it to .github/workflows/. See docs/reports.md.
name: Scheduling review

on:
  pull_request:
    paths: [scheduler.yaml, gate.yaml]

permissions:
  contents: read
  pull-requests: write

jobs:
  review:
    # A runner that has schedlens and gh, and a recent dataset from "schedlens ingest" at TRACE.
    runs-on: self-hosted
    env:
      TRACE: /data/last-week
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the first parent of the merge is the branch that it targets

      # Status 4, not enough evidence, still writes its output. The last step fails on it.
      - name: Replay
        run: |
          git show HEAD^1:scheduler.yaml > current.yaml
          schedlens replay "$TRACE" --baseline current.yaml --candidate scheduler.yaml --out run || [ $? = 4 ]

      - name: Report
        id: report
        run: |
          status=0
          schedlens report run --gate gate.yaml --out report.md || status=$?
          schedlens report run --gate gate.yaml --out report.html || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          cat report.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        with:
          name: scheduling-review
          path: report.html

      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file report.md

      - name: Gate
        env:
          STATUS: ${{ steps.report.outputs.status }}
        run: exit "$STATUS"
