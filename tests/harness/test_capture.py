"""`capture`, with a small OpenGL ES program on llvmpipe."""
import os
import pathlib
import signal
import sys

import pytest

APPLICATION = """
import ctypes, pathlib, sys, time
egl, pointer = ctypes.CDLL("libEGL.so.1"), ctypes.c_void_p
egl.eglGetDisplay.restype = egl.eglCreateContext.restype = egl.eglGetProcAddress.restype = pointer
display = pointer(egl.eglGetDisplay(None))
assert egl.eglInitialize(display, None, None)
VERSION_2 = (ctypes.c_int * 3)(0x3098, 2, 0x3038)
assert egl.eglMakeCurrent(display, None, None,
                          pointer(egl.eglCreateContext(display, None, None, VERSION_2)))

def gl(name, *arguments):
    return ctypes.CFUNCTYPE(ctypes.c_uint)(egl.eglGetProcAddress(b"gl" + name))(*arguments)

for colour in sys.argv[1:]:
    if colour == "--stay":
        pathlib.Path("ready").touch()
        time.sleep(600)
    program = gl(b"CreateProgram")
    for stage, text in ((0x8B31, "attribute vec4 p; void main() { gl_Position = p; }"),
                        (0x8B30, "void main() { gl_FragColor = vec4(%s); }" % colour)):
        shader = gl(b"CreateShader", stage)
        gl(b"ShaderSource", shader, 1, ctypes.byref(ctypes.c_char_p(text.encode())), None)
        gl(b"CompileShader", shader)
        gl(b"AttachShader", program, shader)
    gl(b"LinkProgram", program)
"""
CAPTURE = "capture", "corpus/my app", "--", sys.executable, "-c", APPLICATION


@pytest.fixture(autouse=True)
def llvmpipe(build, monkeypatch):
    if not (build / "genc-mesa").exists():
        pytest.skip("Mesa is not installed")
    monkeypatch.setenv("EGL_PLATFORM", "surfaceless")
    monkeypatch.setenv("LIBGL_ALWAYS_SOFTWARE", "1")


def test_a_captured_program_that_was_edited_is_kept(real):
    real(*CAPTURE, "0.5")
    path, = pathlib.Path("corpus/my app").iterdir()
    path.write_text("edited\n")
    assert "0 new programs" in real(*CAPTURE, "0.5").stdout and path.read_text() == "edited\n"


def test_duplicates_are_dropped_and_the_rest_compile(real):
    assert "2 new programs, 1 duplicate dropped" in real(*CAPTURE, "0.5", "1.0", "0.5").stdout
    assert "1 new program, 1 duplicate dropped" in real(*CAPTURE, "0.25", "1.0").stdout
    assert len(os.listdir("corpus/my app")) == 3
    for options in ["--driver=mesa"], []:
        assert "3 compiled, 0 refused" in real("run", *options, "corpus").stdout
    assert real.query("SELECT DISTINCT application FROM programs") == [("my app",)]


def test_an_application_may_be_ended_by_a_signal(real, until):
    process = real.start(*CAPTURE, "0.5", "--stay")
    until(pathlib.Path("ready").exists)
    process.send_signal(signal.SIGTERM)
    assert "1 new program" in process.communicate()[0] and process.returncode == 0


def test_nothing_captured_is_an_error(real):
    assert "no program was captured" in real("capture", "app", "--", "true", status=2).stderr
    assert "cannot run ./absent" in real("capture", "app", "--", "./absent", status=2).stderr
    assert not os.path.exists("app")
