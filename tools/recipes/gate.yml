# Copy to .github/workflows/ of the repository that holds your image, libraries or settings, and edit
# the first three values under `env`. The runner needs GPUs that do nothing else meanwhile, `gh`, and
# the bin/ of an installed rankbench on its PATH.
name: Performance gate

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: rankbench-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  # Two shell commands that run rankbench. The base is checked out in baseline/, and the pull request
  # in contender/. Here ci/job-env is your script, which sets up what a job gets and ends in exec "$@".
  BASELINE: baseline/ci/job-env rankbench-run --preset=core
  CONTENDER: contender/ci/job-env rankbench-run --preset=core
  # Or, in place of BASELINE, a folder that `rankbench-compare ab --out=FOLDER -- COMMAND` has
  # recorded on this runner, such as /var/lib/rankbench/baseline.
  STORED_BASELINE: ""

jobs:
  gate:
    # Code from forks must not run on a machine of your own. A job that is skipped counts as passed,
    # so theirs goes to a runner of GitHub's, where it fails.
    runs-on: ${{ github.event.pull_request.head.repo.full_name == github.repository && 'self-hosted' || 'ubuntu-latest' }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: baseline
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          path: contender
          persist-credentials: false

      # Only exit status 0 passes: 1 is FAIL, 2 is unusable input and 3 is UNDECIDED.
      - name: Launch and judge
        run: |
          report=$RUNNER_TEMP/rankbench
          mkdir "$report"
          outputs=(--output="$report/summary.md" --output="$report/plots.html")
          # With --backend=cuda, a runner without a GPU fails and does not measure its host memory.
          baseline=(bash -c "$BASELINE"' "$@"' baseline --backend=cuda)
          contender=(bash -c "$CONTENDER"' "$@"' contender --backend=cuda)
          if [[ -z $STORED_BASELINE ]]; then
            rankbench-compare ab --out="$report/launches" "${outputs[@]}" -- "${baseline[@]}" -- "${contender[@]}"
          else
            # After a crash or a failed benchmark, the comparison says what broke.
            rankbench-compare ab --out="$report/launches" -- "${contender[@]}" || (($? == 1)) || exit 2
            rankbench-compare "$STORED_BASELINE" "$report/launches" "${outputs[@]}"
          fi

      # Also without a verdict, so that the comment never shows that of an earlier commit.
      - name: Update the comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          export MARK='<!-- rankbench -->'
          summary=$RUNNER_TEMP/rankbench/summary.md
          comment=$RUNNER_TEMP/comment.md
          {
            echo "$MARK"
            if [[ -s $summary ]]; then cat "$summary"; else echo "## NO VERDICT: the benchmarks could not be run or compared"; fi
            printf '\nCommit %s, in [this run](%s).\n' "$COMMIT" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          } >"$comment"
          cat "$comment" >>"$GITHUB_STEP_SUMMARY"

          issues=repos/$GITHUB_REPOSITORY/issues
          ours=$(gh api --paginate "$issues/$PULL_REQUEST/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id')
          if [[ -n $ours ]]; then
            gh api --silent --method PATCH "$issues/comments/${ours%%$'\n'*}" --field body=@"$comment"
          else
            gh api --silent --method POST "$issues/$PULL_REQUEST/comments" --field body=@"$comment"
          fi

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: rankbench
          path: ${{ runner.temp }}/rankbench
