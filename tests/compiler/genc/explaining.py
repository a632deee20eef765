"""Reads `genc --dump explanation`."""
import json
import pathlib
import subprocess


class Explanation:
    def __init__(self, build, folder, *arguments):
        done = subprocess.run([build / "genc", "--dump", "explanation", *arguments], cwd=folder,
                              capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        [self.json] = [json.loads(line) for line in done.stdout.splitlines() if line[0] == "{"]
        self.folder, self.output = pathlib.Path(folder), done.stdout

    def shader(self, stage="FS", width=8):
        [found] = [each for each in self.json["shaders"] + self.json["missing"]
                   if (each["stage"], each["width"]) == (stage, width)]
        return found

    def location(self, item):
        return self.json["locations"][item["location"]]

    def mark(self, location):
        """The comment at the end of the location's line, by which a test knows it."""
        if not location["line"]:
            return "driver"
        file = self.json["files"][location["file"]]
        text = file.get("text") or (self.folder / file["path"]).read_text()
        line = text.splitlines()[location["line"] - 1]
        return line.partition("// ")[2] or line

    def marks(self, part, stage="FS", width=8):
        """Those of the instructions whose text has this part."""
        return sorted({self.mark(self.location(inst)) for inst in self.shader(stage, width)["code"]
                       if part in inst["text"]})

    def costs(self, measure, stage="FS", width=8):
        return {self.mark(line): line[measure] for line in self.shader(stage, width)["lines"]}
