"""Runs genc or genc-mesa on files in a test's own folder."""
import re
import subprocess


class Folder:
    def __init__(self, path, *command):
        self.path, self.command = path, command

    def write(self, files):
        for name, contents in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(
                contents.encode() if isinstance(contents, str) else contents)

    def run(self, *words):
        return subprocess.run([*self.command, *words], cwd=self.path, capture_output=True,
                              text=True, timeout=120)

    def counts(self, *words):
        """The log without the names of files and without hashes. Nothing may be refused."""
        result = self.run(*words)
        assert result.stdout and "ERROR" not in result.stderr, result.stderr
        return re.sub(r"(?im)^.*? - |, \S+ [^,\n]*hash[^,\n]*", "", result.stdout).splitlines()

    def stages(self, *words):
        return list(dict.fromkeys(line.split()[0] for line in self.counts(*words)))

    def refusal(self, *words):
        result = self.run(*words)
        assert not result.stdout
        return re.search(r"^ERROR: \S+: (.*)", result.stderr, re.MULTILINE)[1]
