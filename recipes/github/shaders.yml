# Copy to .github/workflows/, with shaders-comment.yml. It fails a pull request that makes a shader
# slower or breaks a budget. It runs what a fork sends, so it has no secret and cannot write.
name: Shaders

on: pull_request

permissions:
  contents: read

concurrency:
  group: shaders-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  # Set these two variables in the repository's settings: a git URL, and a tag or a whole hash.
  SHADERSTAT_URL: ${{ vars.SHADERSTAT_URL }}
  SHADERSTAT_REF: ${{ vars.SHADERSTAT_REF }}

jobs:
  shaders:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      # Without git, the checkout would have files but no commits.
      - name: Install git
        run: |
          apt-get update -qq
          apt-get install -qq -y --no-install-recommends ca-certificates git make
          git config --global --add safe.directory '*'

      # This is the pull request merged into its target, which is the first parent.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false

      - uses: actions/cache@v4
        with:
          path: ~/shaderstat-package
          key: shaderstat-debian-12-${{ env.SHADERSTAT_REF }}

      - name: Install shaderstat
        run: |
          if ! ls ~/shaderstat-package/*.deb 2>/dev/null; then
            source=$(mktemp -d)
            git -C "$source" init -q
            git -C "$source" fetch -q --depth=1 -- "${SHADERSTAT_URL:?}" "${SHADERSTAT_REF:?}"
            git -C "$source" checkout -q FETCH_HEAD
            make -s -C "$source" deb
            install -D -m 644 -t ~/shaderstat-package "$source"/build/*.deb
          fi
          apt-get install -qq -y ~/shaderstat-package/*.deb

      - name: Measure the change
        run: |
          out=$RUNNER_TEMP/shader-report
          mkdir "$out"
          status=0
          shaderstat run --shaders-against 'HEAD^1' --fail-above cycles=2 --changes-only \
            --db "$out/shaderstat.db" --format markdown -o "$out/changes.md" \
            2>"$out/log.txt" || status=$?
          cat "$out/log.txt"
          {
            case $status in
              0) echo "## Shaders: passed" ;;
              1) echo "## Shaders: FAILED" ;;
              *) echo "## Shaders: could not be measured" ;;
            esac
            echo
            cat "$out/changes.md" 2>/dev/null || tail -n 20 "$out/log.txt" | sed 's/^/    /'
          } >"$out/report.md"
          head -c 1000000 "$out/report.md" >>"$GITHUB_STEP_SUMMARY"
          exit "$status"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shader-report
          path: ${{ runner.temp }}/shader-report
          retention-days: 14
