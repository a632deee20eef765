# Copy to .github/workflows/ on the default branch. It posts the report of shaders.yml, whether or
# not that passed. It may write even for a fork's pull request, so it checks nothing out, and the
# report and the branch's name are only ever data.
name: Shaders comment

on:
  workflow_run:
    workflows: [Shaders]
    types: [completed]

permissions:
  actions: read
  pull-requests: write

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-latest
    timeout-minutes: 5
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: shader-report
          path: ${{ runner.temp }}/shader-report
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}

      - name: Post the report
        env:
          TOKEN: ${{ github.token }}
          HEAD_OWNER: ${{ github.event.workflow_run.head_repository.owner.login }}
          HEAD_BRANCH: ${{ github.event.workflow_run.head_branch }}
          HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
          RUN_URL: ${{ github.event.workflow_run.html_url }}
        run: |
          export MARK='<!-- shaderstat -->'
          api() {
            curl --silent --show-error --fail -H "Authorization: Bearer $TOKEN" \
              -H "Content-Type: application/json" "${@:2}" \
              "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1"
          }

          # The event names no pull request for a fork, and the artifact could name any.
          number=$(api pulls --get --data-urlencode "head=$HEAD_OWNER:$HEAD_BRANCH" |
            jq 'first(.[] | select(.head.sha == env.HEAD_SHA)).number')
          if [ -z "$number" ]; then
            echo "The pull request has been closed, or has a newer commit."
            exit 0
          fi

          earlier=''
          for page in {1..100}; do
            comments=$(api "issues/$number/comments?per_page=100&page=$page")
            [ "$(jq length <<<"$comments")" != 0 ] || break
            earlier=$(jq 'first(.[] | select(.user.login == "github-actions[bot]" and
              (.body | startswith(env.MARK)))).id' <<<"$comments")
            [ -z "$earlier" ] || break
          done

          # A comment holds 65,536 characters.
          jq --null-input --rawfile report "$RUNNER_TEMP/shader-report/report.md" '{body: (
            "\(env.MARK)\n[Report](\(env.RUN_URL)) on \(env.HEAD_SHA)" +
            if ($report | length) <= 60000 then ":\n\n" + $report
            else ", cut short here:\n\n" + ($report[:60000] | split("\n")[:-1] | join("\n"))
            end)}' >"$RUNNER_TEMP/comment.json"
          if [ -n "$earlier" ]; then
            api "issues/comments/$earlier" -X PATCH --data-binary "@$RUNNER_TEMP/comment.json"
          else
            api "issues/$number/comments" --data-binary "@$RUNNER_TEMP/comment.json"
          fi >/dev/null
