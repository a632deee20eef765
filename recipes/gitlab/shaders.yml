# Copy into your repository, and `include` it from .gitlab-ci.yml. It fails a merge request that
# makes a shader slower or breaks a budget, and posts the report either way.
#
# Set these variables in the project's settings:
#   SHADERSTAT_URL, SHADERSTAT_REF   a git URL, and a tag or a whole hash
#   SHADERSTAT_TOKEN                 a masked project access token: role Reporter, scope api

.shaders:
  stage: test
  image: debian:12
  interruptible: true

shaders:
  extends: .shaders
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "1"
  cache:
    key: shaderstat-debian-12-$SHADERSTAT_REF
    paths: [.shaderstat-package]
    when: always
  before_script:
    - apt-get update -qq
    - apt-get install -qq -y --no-install-recommends ca-certificates git make
    - git config --global --add safe.directory '*'
    - |
      if ! ls .shaderstat-package/*.deb 2>/dev/null; then
        source=$(mktemp -d)
        git -C "$source" init -q
        git -C "$source" fetch -q --depth=1 -- "${SHADERSTAT_URL:?}" "${SHADERSTAT_REF:?}"
        git -C "$source" checkout -q FETCH_HEAD
        make -s -C "$source" deb
        install -D -m 644 -t .shaderstat-package "$source"/build/*.deb
      fi
    - apt-get install -qq -y ./.shaderstat-package/*.deb
  script:
    # A pipeline of merged results starts from the target's tip, and any other from the merge base.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - git fetch -q --depth=1 origin "$base"
    - |
      out=shader-report
      rm -rf "$out"
      mkdir "$out"
      status=0
      shaderstat run --shaders-against "$base" --fail-above cycles=2 --changes-only \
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
      exit "$status"
  artifacts:
    when: always
    expose_as: shader report
    paths: [shader-report/]
    expire_in: 2 weeks

# The job's own token cannot write a note. A pipeline in a fork lacks ours, and so has no such job.
shaders-comment:
  extends: .shaders
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $SHADERSTAT_TOKEN
      when: always
      allow_failure: true
  needs: [shaders]
  variables:
    GIT_STRATEGY: none
  before_script:
    - apt-get update -qq
    - apt-get install -qq -y --no-install-recommends ca-certificates curl jq
  script:
    - |
      export MARK='<!-- shaderstat -->'
      api() {
        curl --silent --show-error --fail -H "PRIVATE-TOKEN: $SHADERSTAT_TOKEN" \
          -H "Content-Type: application/json" "${@:2}" "$CI_API_V4_URL/$1"
      }
      notes=projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
      me=$(api user | jq .id)

      earlier=''
      for page in {1..100}; do
        found=$(api "$notes?per_page=100&page=$page")
        [ "$(jq length <<<"$found")" != 0 ] || break
        earlier=$(jq --argjson me "$me" 'first(.[] |
          select(.author.id == $me and (.body | startswith(env.MARK)))).id' <<<"$found")
        [ -z "$earlier" ] || break
      done

      # A note holds a million characters. A line that began with a slash would be a quick action.
      jq --null-input --rawfile report shader-report/report.md '{body: (
        "\(env.MARK)\n[Report](\(env.CI_PIPELINE_URL)) on \(env.CI_COMMIT_SHA)" +
        if ($report | length) <= 200000 then ":\n\n" + $report
        else ", cut short here:\n\n" + ($report[:200000] | split("\n")[:-1] | join("\n"))
        end | split("\r") | join("") | split("\n/") | join("\n\\/"))}' >note.json
      if [ -n "$earlier" ]; then
        api "$notes/$earlier" -X PUT --data-binary @note.json
      else
        api "$notes" --data-binary @note.json
      fi >/dev/null
