"""Takes one pipeline out of a Fossilize archive, with all it refers to, and writes it again."""
from __future__ import annotations

import base64
import json
import os
import pathlib
import re
import struct
import zlib
from dataclasses import dataclass
from typing import Any, Iterator

from reports.model import ReportError

MAGIC = b"\x81FOSSILIZEDB\0\0\0"
VERSION = 6
ENTRY = struct.Struct("<24s16sIIII")  # Tag, hash, stored size, compression, checksum, size.
UNCOMPRESSED, DEFLATED = 1, 2
(APPLICATION, SAMPLER, SET_LAYOUT, PIPELINE_LAYOUT, MODULE, RENDER_PASS, GRAPHICS, COMPUTE, LINK,
 RAY_TRACING) = range(10)
PIPELINES = GRAPHICS, COMPUTE, RAY_TRACING
# The members that name another entry. None stands for a pipeline of the same kind.
REFERENCES = {"module": MODULE, "layout": PIPELINE_LAYOUT, "renderPass": RENDER_PASS,
              "setLayouts": SET_LAYOUT, "immutableSamplers": SAMPLER, "libraries": None,
              "basePipelineHandle": None}

Key = tuple[int, int]  # A tag and a hash.


@dataclass(frozen=True)
class Pipeline:
    key: Key
    documents: dict[Key, Any]  # The JSON of each entry but the modules.
    modules: dict[int, bytes]

    def encode(self) -> bytes:
        entries = {key: compact(document) for key, document in self.documents.items()}
        entries.update(((MODULE, name), module_payload(name, code))
                       for name, code in self.modules.items())
        # An entry goes after those that it refers to.
        order = sorted(entries, key=lambda key: (key == self.key, key))
        return MAGIC + bytes([VERSION]) + b"".join(
            ENTRY.pack(b"%024x" % key[0], b"%016x" % key[1], len(entries[key]), UNCOMPRESSED,
                       zlib.crc32(entries[key]), len(entries[key])) + entries[key] for key in order)

    def pruned(self) -> Pipeline:
        """Without the entries that nothing refers to any more."""
        needed = {key for key in self.documents if key[0] == APPLICATION}
        waiting = [self.key]
        while waiting:
            if (key := waiting.pop()) not in needed:
                needed.add(key)
                waiting += references(self.documents.get(key), key[0])
        return Pipeline(self.key, {key: each for key, each in self.documents.items()
                                   if key in needed},
                        {name: code for name, code in self.modules.items()
                         if (MODULE, name) in needed})


def compact(document: Any) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode()


def objects_in(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from objects_in(child)


def references(document: Any, own_tag: int) -> Iterator[Key]:
    for node in objects_in(document):
        for member in REFERENCES.keys() & node.keys():
            for name in node[member] if isinstance(node[member], list) else [node[member]]:
                if isinstance(name, str) and re.fullmatch("0*[1-9a-fA-F][0-9a-fA-F]*", name):
                    yield REFERENCES[member] or own_tag, int(name, 16)


def module_payload(name: int, code: bytes) -> bytes:
    """Each word is stored seven bits to a byte, low bits first."""
    packed = bytearray()
    for word, in struct.iter_unpack("<I", code):
        while word >> 7:
            packed.append(word & 0x7f | 0x80)
            word >>= 7
        packed.append(word)
    module = {"varintOffset": 0, "varintSize": len(packed), "codeSize": len(code), "flags": 0}
    return compact({"version": VERSION, "shaderModules": {f"{name:016x}": module}}) + b"\0" + packed


def module_code(payload: bytes) -> bytes:
    text, _, packed = payload.partition(b"\0")
    module, = json.loads(text)["shaderModules"].values()
    if "varintSize" not in module:
        return base64.b64decode(module["code"])
    packed = packed[module["varintOffset"]:][:module["varintSize"]]
    return b"".join(struct.pack("<I", sum((byte & 0x7f) << 7 * at for at, byte in enumerate(word)))
                    for word in re.findall(rb"[\x80-\xff]*[\x00-\x7f]", packed))


def link_hash(application: int, pipeline: Key) -> int:
    """Fossilize names the link between two entries by an FNV-1 hash over 32-bit words."""
    value = 0xcbf29ce484222325
    for word in struct.unpack("<5I", struct.pack("<QIQ", application, *pipeline)):
        value = value * 0x100000001b3 % 2 ** 64 ^ word
    return value


class Archive:
    """NAME.N.foz may leave entries to NAME.foz and to the other NAME.M.foz beside it."""

    def __init__(self, path: pathlib.Path) -> None:
        self.path = path
        self.places: dict[Key, tuple[pathlib.Path, int]] = {}
        self.index(path)
        self.pipelines = sorted(key for key in self.places if key[0] in PIPELINES)
        if numbered := re.fullmatch(r"(.*)\.\d+\.foz", path.name, re.IGNORECASE):
            for name in sorted(os.listdir(path.parent)):
                if re.fullmatch(re.escape(numbered[1]) + r"(\.\d+)?(?i:\.foz)", name):
                    self.index(path.with_name(name))

    def index(self, path: pathlib.Path) -> None:
        """Stops at the first entry that is damaged or cut short."""
        size, at = path.stat().st_size, len(MAGIC) + 1
        with path.open("rb", buffering=0) as file:
            while at + ENTRY.size <= size:
                tag, name, stored, *_ = ENTRY.unpack(os.pread(file.fileno(), ENTRY.size, at))
                end = at + ENTRY.size + stored
                if not re.fullmatch(rb"[0-9a-fA-F]+", tag + name) or end > size:
                    break
                self.places.setdefault((int(tag[8:], 16), int(name, 16)), (path, at))
                at = end

    def payload(self, key: Key) -> bytes:
        path, at = self.places[key]
        with path.open("rb") as file:
            file.seek(at)
            _, _, stored, compression, *_ = ENTRY.unpack(file.read(ENTRY.size))
            data = file.read(stored)
        return zlib.decompress(data) if compression == DEFLATED else data

    def extract(self, pipeline: Key) -> Pipeline:
        applications = [key for key in self.places if key[0] == APPLICATION]
        linked = [key for key in applications if (LINK, link_hash(key[1], pipeline)) in self.places]
        result = Pipeline(pipeline, {}, {})
        waiting = [pipeline, *(linked or sorted(applications))[:1]]
        while waiting:
            key = waiting.pop()
            try:
                if key[0] == MODULE and key in self.places:
                    result.modules[key[1]] = module_code(self.payload(key))
                elif key in self.places and key not in result.documents:
                    result.documents[key] = json.loads(self.payload(key).partition(b"\0")[0])
                    waiting += references(result.documents[key], key[0])
            except (ValueError, KeyError, TypeError, AttributeError, zlib.error,
                    struct.error) as error:
                raise ReportError(f"{self.path}: the entry {key[1]:016x} is damaged, so the "
                                  f"pipeline {pipeline[1]:016x} cannot be taken out") from error
        return result
