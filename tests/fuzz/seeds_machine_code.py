"""Writes the default corpus's binaries for fuzz_machine_code.c to start from, into the folder."""
import pathlib
import subprocess
import sys
import tempfile

folder = pathlib.Path(sys.argv[1])
genc = folder.resolve().parents[2] / "genc"
for number, source in enumerate(sorted(pathlib.Path("shaders").rglob("*.shader_test"))):
    with tempfile.TemporaryDirectory() as made:
        subprocess.run([genc, "--binary", made, source], check=True, stdout=subprocess.DEVNULL)
        for binary in pathlib.Path(made).iterdir():
            (folder / f"{number}-{binary.name}").write_bytes(binary.read_bytes())
