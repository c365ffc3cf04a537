# Copy to .github/workflows/ of a repository that holds rankbench. It needs a runner with GPUs
# that does nothing else meanwhile.
name: Performance gate

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  gate:
    # Code from forks must not run on a machine of your own.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux]
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: baseline
      - uses: actions/checkout@v4
        with:
          path: contender

      - name: Build both
        run: |
          baseline/tools/run --version
          contender/tools/run --version

      # Exit status 1 is FAIL, and 3 is UNDECIDED. Add --allow-undecided to let that pass.
      - name: Launch both in pairs and judge
        run: |
          rm -rf report && mkdir report
          contender/build/bin/rankbench-compare ab --out=report/launches \
            --output=report/summary.md --output=report/plots.html \
            -- baseline/tools/run -- contender/tools/run

      - name: Post the summary
        if: ${{ !cancelled() && hashFiles('report/summary.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          cat report/summary.md >>"$GITHUB_STEP_SUMMARY"
          gh pr comment "$PULL_REQUEST" --body-file report/summary.md

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: rankbench
          path: report
