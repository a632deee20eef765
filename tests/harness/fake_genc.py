"""A worker that does as each file tells it, written from docs/contributor/worker-protocol.md.

A file has one program a line: `[:SUFFIX] COST [WORD]...`. COSTS, which a scratch repository's build
puts at the top, adds to the lines of the files that it names. The line `modules` stands for
no program. The word `GPU=WORD` counts only on that GPU. With SHARES set, it compiles ranges.
A macro whose value is a number adds it to the cost, and `SETTING?WORD` counts only with SETTING.
"""
import os
import struct
import sys
import time

COSTS = globals().get("COSTS", {})
OPTIONS = sys.argv[1:]


def values_of(option):
    return [value for name, value in zip(OPTIONS, OPTIONS[1:]) if name == option]


GPU = ["kbl", *(each[4:] for each in values_of("--option") if each.startswith("gpu="))][-1]
RULES = ["busy", "idle", *(rule.split(":")[0] for rule in values_of("--rule"))]


def send(tag, fields=b"", *texts):
    payload = fields + b"".join(os.fsencode(text) + b"\0" for text in texts)
    os.write(1, struct.pack("<cI", tag.encode(), len(payload)) + payload)


def misbehave(words, path):
    while "wait" in words and not os.path.exists(os.environ["GATE"]):
        time.sleep(0.01)
    if "crash" in words:
        os.write(2, b"assertion failed\n")
        os.kill(os.getpid(), 9)
    if "murder" in words and not os.path.exists(os.environ["GATE"]):
        open(os.environ["GATE"], "w").close()
        os.kill(os.getppid(), 9)
    if "hog" in words:
        words.append(b"x" * (120 << 20))
    if "garble" in words:
        os.write(1, b"\xff" * 64)
    if "spawn" in words:
        os.fork()
        with open(f"{path}.pids", "a") as pids:
            print(os.getpid(), file=pids)
    if {"hang", "hog", "spawn"}.intersection(words[:3]):
        time.sleep(600)


def send_shader(stage, variant, cost, words):
    send("S", b"", stage, variant)
    for name, value in (("instructions", cost), ("loops", 0), ("max waves", 100 - cost)):
        send("m", struct.pack("<d", value), name)
    if "described" in words:
        for name, direction, unit in ("Lanes", 2, "lanes"), ("Seed", 3, ""):
            send("d", struct.pack("<I", direction), name, unit, f"All about {name}")
            send("m", struct.pack("<d", cost), name)
    bulk = os.urandom(1 << 17).hex().encode() if "bulky" in words else b""
    send("a", struct.pack("<q", cost) + b"add r1 r2\n" * cost + bulk)
    send("i", struct.pack("<q", -cost) + b"%1 = fadd\n")
    if "--check" in OPTIONS:
        wrong = "wrong" in words or "bad" in RULES
        send("k", struct.pack("<3I", 2 if wrong else 1, 3, 4), "expected 1, got 2" * wrong)


def compile_program(path, line, settings):
    words = [*line.split(), *COSTS.get(os.path.basename(path), "").split()]
    words = [word.removeprefix(f"{GPU}=") for word in words]
    for setting in settings:
        words = [word.removeprefix(f"{setting}?") for word in words]
        words += [setting.partition("=")[2]] * setting.startswith("-D")
    send("B", b"", words.pop(0) if words[0].startswith(":") else "")
    if "TRACE" in os.environ:
        with open(os.environ["TRACE"], "a") as trace:
            print(line.split()[0] if "SHARES" in os.environ else os.path.basename(path), file=trace)
    misbehave(words, path)
    cost = (sum(int(word) for word in words if word.lstrip("-").isdigit())
            + 2 * len(values_of("--skip")) - len(values_of("--rule"))
            + int(os.environ.get("EXTRA", 0)))
    send("H", struct.pack("<q", sum(line.encode())))
    if "refuse" in words:
        send("X", b"", f"{path}:1: not supported")
    else:
        send("F", b"".join(struct.pack("<2I", rule, 3) for rule in range(len(RULES)) if rule != 1))
        if "--time" in OPTIONS and "untimed.shader_test" not in COSTS:
            send("t", struct.pack("<d", 0.01), "steady")
            send("t", struct.pack("<d", cost / 1000), "costly")
        send("?", b"a record of a later version")
        for variant in ("SIMD8", "SIMD16")[:1 if "narrow" in words else 2]:
            send_shader("FS", variant, cost, words)
    send("E")


def serve():
    os.write(1, b"shaderstat worker 1\n")
    send("N", b"", os.environ.get("CALLED", "fake 1"))
    if "LIBRARY" in os.environ:
        send("P", b"", "glslang", os.environ["LIBRARY"])
    if "BUILD_HASH" in os.environ:
        send("I", struct.pack("<Q", int(os.environ["BUILD_HASH"])))
    for rule in RULES:
        send("R", b"", rule)
    if "SHARES" in os.environ:
        send("V")
    if "OLD" not in os.environ:
        send("Q")
    send("Y")
    limit, settings = None, []
    while header := sys.stdin.buffer.read(5):
        payload = sys.stdin.buffer.read(struct.unpack("<cI", header)[1])
        if header[:1] == b"A":
            settings = os.fsdecode(payload).split("\0")[:-1]
            continue
        number, = struct.unpack("<I", payload[:4])
        if header[:1] == b"L":
            limit = number
            continue
        path = os.fsdecode(payload[4:-1])
        with open(path) as file:
            lines = file.read().splitlines()
        for line in lines[number:][:limit]:
            if line == "modules":
                send("O")
            else:
                compile_program(path, line, settings)
        if limit is not None:
            send("n", struct.pack("<I", len(lines)))
        send("D")
        limit, settings = None, []


def prove(rule):
    if ":" not in rule:
        print("column 1: a rule begins with its name", file=sys.stderr)
        sys.exit(2)
    name = rule.split(":")[0]
    text, status = {"bad": ("refuted", 1), "slow": ("unproved", 2)}.get(name, ("proved", 0))
    print(f"{name}: {text}")
    sys.exit(status)


if "absent" in values_of("--skip"):
    sys.exit("genc: there is no pass or rule called 'absent'")
elif GPU == "absent":
    sys.exit("genc: there is no GPU called 'absent'")
elif "--prove" in OPTIONS:
    prove(OPTIONS[-1])
elif "--worker" in OPTIONS:
    serve()
    sys.exit(int(os.environ.get("LAST_STATUS", 0)))
