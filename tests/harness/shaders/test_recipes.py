"""Runs the commands of recipes/ as GitHub and GitLab would, against a mock of their APIs."""
import http.server
import json
import os
import re
import shutil
import subprocess
import threading
import urllib.parse

import pytest
import yaml

TOKEN, OUR_ID = "made-up-token", 7
AWKWARD = "fix&$(touch${IFS}ran)`touch${IFS}ran`\"'"  # A branch may have this name.


class Forge(http.server.BaseHTTPRequestHandler):
    """Has one request for a change, number 12, with the comments in `server.comments`."""

    def answer(self, path, query, body):
        comments = self.server.comments
        if path == "/user":
            return {"id": OUR_ID}
        if path == "/repos/studio/game/pulls":
            return [{"number": 12, "head": {"sha": self.server.head}}] * (
                query["head"] == f"visitor:{AWKWARD}")
        if body and len(body["body"]) > (65536 if path.startswith("/repos") else 1000000):
            return None
        notes = "/projects/3/merge_requests/12/notes"
        if path in ("/repos/studio/game/issues/12/comments", notes):
            if self.command == "GET":
                size, page = int(query["per_page"]), int(query["page"])
                return comments[size * (page - 1):size * page]
            comments.append({"id": len(comments), "user": {"login": "github-actions[bot]"},
                             "author": {"id": OUR_ID}, **body})
            return comments[-1]
        folder, _, number = path.rpartition("/")
        if (self.command, folder) in (("PATCH", "/repos/studio/game/issues/comments"),
                                      ("PUT", notes)):
            comments[int(number)].update(body)
            return comments[int(number)]
        return None

    def do_GET(self):
        url = urllib.parse.urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        known = TOKEN in (self.headers["PRIVATE-TOKEN"],
                          self.headers.get("Authorization", "").removeprefix("Bearer "))
        query = dict(urllib.parse.parse_qsl(url.query))
        answer = self.answer(url.path, query, body) if known else None
        self.send_response(422 if answer is None else 200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_PUT = do_PATCH = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def forge():
    with http.server.HTTPServer(("127.0.0.1", 0), Forge) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        # More than a page, and each made to look like ours.
        server.comments = [{"id": number, "user": {"login": "visitor"}, "author": {"id": 1},
                            "body": "<!-- shaderstat -->"} for number in range(101)]
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def runner(build, other, tmp_path, monkeypatch):
    """A machine whose apt-get only notes its arguments, and whose shaderstat is the one in test."""
    release = other.commit({"Makefile": "deb:\n\tmkdir build && touch build/shaderstat_1.deb\n"})
    other.write({"bin/apt-get": f'#!/bin/sh\necho "$@" >>{tmp_path}/installed\n',
                 "bin/shaderstat": build / "shaderstat"})
    (other.path / "bin/apt-get").chmod(0o755)
    monkeypatch.setenv("PATH", f"{other.path}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return {"SHADERSTAT_URL": other.path.as_uri(), "SHADERSTAT_REF": release}


def shell(script, folder, variables):
    return subprocess.run(["bash", "-e", "-o", "pipefail", "-c", script], cwd=folder,
                          env={**os.environ, **variables}, timeout=120).returncode


class GitHub:
    def __init__(self, recipes, game, forge, runner):
        self.recipes, self.game, self.forge, self.runner = recipes / "github", game, forge, runner
        self.temporary = game.path.with_name("temporary")
        self.report = self.temporary / "shader-report/report.md"

    def workflow(self, name, folder, context):
        """Runs the steps that are commands, up to the first that fails."""
        workflow = yaml.safe_load((self.recipes / name).read_text())
        job, = workflow["jobs"].values()
        variables = {"RUNNER_TEMP": self.temporary, "GITHUB_API_URL": self.forge.url,
                     "GITHUB_STEP_SUMMARY": self.temporary / "summary",
                     "GITHUB_REPOSITORY": "studio/game"}
        for step in job["steps"]:
            assert "${{" not in step.get("run", "")
            for key, value in {**workflow.get("env", {}), **step.get("env", {})}.items():
                variables[key] = context[re.fullmatch(r"\${{ .*?(\w+) }}", value)[1]]
            if status := shell(step.get("run", ""), folder, variables):
                return status
        return 0

    def measure(self):
        game = self.game
        self.forge.head = self.head = game.git("rev-parse", "topic")
        game.git("checkout", "-q", "-B", "merged", "main")
        game.git("merge", "-q", "--no-ff", "--no-edit", "topic")
        job, = yaml.safe_load((self.recipes / "shaders.yml").read_text())["jobs"].values()
        depth, = (step["with"]["fetch-depth"] for step in job["steps"]
                  if step.get("uses", "").startswith("actions/checkout"))
        shutil.rmtree(self.temporary, ignore_errors=True)
        self.temporary.mkdir()
        status = self.workflow("shaders.yml", game.clone(self.head, f"--depth={depth}").path,
                               self.runner)
        assert (self.temporary / "summary").read_text() == self.report.read_text()
        return status

    def post(self):
        return self.workflow("shaders-comment.yml", self.temporary, {
            "token": TOKEN, "login": "visitor", "head_branch": AWKWARD, "head_sha": self.head,
            "html_url": self.forge.url})


class GitLab:
    def __init__(self, recipes, game, forge, runner):
        self.jobs = yaml.safe_load((recipes / "gitlab/shaders.yml").read_text())
        self.game = game
        self.variables = {**runner, "SHADERSTAT_TOKEN": TOKEN, "CI_API_V4_URL": forge.url,
                          "CI_MERGE_REQUEST_PROJECT_ID": "3", "CI_MERGE_REQUEST_IID": "12",
                          "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "", "CI_PIPELINE_URL": forge.url}

    def job(self, name):
        job = self.jobs[name]
        return shell("\n".join(job["before_script"] + job["script"]), self.folder, self.variables)

    def measure(self):
        head = self.game.git("rev-parse", "topic")
        self.variables.update(CI_COMMIT_SHA=head, CI_MERGE_REQUEST_DIFF_BASE_SHA=self.game.git(
            "merge-base", "main", "topic"))
        depth = self.jobs["shaders"]["variables"]["GIT_DEPTH"]
        self.folder = self.game.clone(head, f"--depth={depth}", "--branch=topic").path
        self.report = self.folder / "shader-report/report.md"
        return self.job("shaders")

    def post(self):
        return self.job("shaders-comment")


@pytest.mark.parametrize("service", [GitHub, GitLab])
def test_a_change_is_gated_and_its_report_posted(service, root, game, forge, runner, tmp_path):
    def push(files):
        game.git("checkout", "-q", "topic")
        game.commit(files, AWKWARD)
        return ci.measure()

    def post():
        assert ci.post() == 0
        assert [each["body"] for each in forge.comments[:-1]] == ["<!-- shaderstat -->"] * 101
        return forge.comments[-1]["body"]

    ci = service(root / "recipes", game, forge, runner)
    game.commit({"shaderstat.toml": "", "lit.frag": game.shader("light.glsl"),
                 "light.glsl": game.header("light"), "sky.frag": game.shader(work=5)})
    game.git("branch", "topic")
    game.commit({"sky.frag": game.shader()}, "The target moves on, to no one's blame")

    assert push({"light.glsl": game.header("light", 4), f"{AWKWARD}.frag": game.shader()}) == 1
    comment = post()
    assert "Shaders: FAILED" in comment and "lit.frag FS SIMD8" in comment
    assert "1 new program" in comment and "sky.frag" not in comment
    assert "shaderstat_1.deb" in (tmp_path / "installed").read_text()

    assert push({"light.glsl": game.header("light")}) == 0
    assert "Shaders: passed" in post()
    assert push({"shaderstat.toml": "nonsense"}) == 2
    assert re.search("could not be measured\n\n    .*shaderstat.toml:1", post())

    ci.report.write_text("/merge\n" + "é, and a long report\n" * 60000)
    comment = post()
    assert "cut short" in comment and comment.endswith("a long report")
    assert service is GitHub or "\n/merge" not in comment
    assert not list(tmp_path.rglob("ran"))
    if service is GitHub:
        forge.head = "a newer commit"
        ci.report.write_text("out of date")
        assert post() == comment


def test_gitlabs_commands_pass_shellcheck(root):
    """actionlint does this for GitHub's."""
    if not shutil.which("shellcheck"):
        pytest.skip("needs shellcheck")
    for job in yaml.safe_load((root / "recipes/gitlab/shaders.yml").read_text()).values():
        script = "\n".join(job.get("before_script", []) + job.get("script", []))
        subprocess.run(["shellcheck", "--shell=bash", "-"], input=script, text=True, check=True)
