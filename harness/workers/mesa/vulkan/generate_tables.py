"""usage: generate_tables.py VK_XML SPIRV_GRAMMAR

Prints the tables that tables.h declares, from Vulkan's registry and registry_facts.py."""
from __future__ import annotations

import json
import pathlib
import re
import sys
from dataclasses import dataclass
from typing import Iterable
from xml.etree import ElementTree

from harness.workers.mesa.vulkan import registry_facts as facts

NEWEST_MINOR = 3  # The worker asks for Vulkan 1.3, and takes what is later from extensions.
NUMBERS = {"uint16_t": "UNSIGNED", "uint32_t": "UNSIGNED", "uint64_t": "UNSIGNED",
           "size_t": "UNSIGNED", "VkBool32": "UNSIGNED", "VkSampleMask": "UNSIGNED",
           "int32_t": "SIGNED", "float": "FLOAT"}
Row = tuple[int, str, str, bool]  # As struct vulkan_value.


@dataclass
class Member:
    type: str
    name: str
    is_pointer: bool = False
    count: str = ""  # The member that has the length of the array that this one points to.
    length: int = 1  # Of an array within the struct. 0 for a pointer to one that has no count.


def text_of(element: ElementTree.Element, tag: str) -> str:
    return element.findtext(tag) or ""


def for_vulkan(elements: Iterable[ElementTree.Element]) -> list[ElementTree.Element]:
    """Newer registries describe Vulkan SC too."""
    return [element for element in elements
            if "vulkan" in element.get("supported", element.get("api", "vulkan")).split(",")]


def without_vendor(name: str) -> str:
    """A name stays the same but for this when it is promoted."""
    return re.sub(r"_?(KHR|EXT)$", "", name)


FEATURE_NEEDS = {without_vendor(name): need for name, need in facts.NEEDS.items()}


class Registry:
    def __init__(self, path: str) -> None:
        self.root = ElementTree.parse(path).getroot()
        self.types = {element.get("name") or text_of(element, "name"): element
                      for element in for_vulkan(self.root.iterfind("types/type"))}
        self.aliases = {element.attrib["name"]: element.attrib["alias"]
                        for element in self.root.iter() if element.tag in ("type", "enum")
                        and "alias" in element.attrib}
        self.values: dict[str, dict[str, int]] = {}
        for group in self.root.iterfind("enums"):
            if group.get("type") in ("enum", "bitmask"):
                for element in for_vulkan(group.iterfind("enum")):
                    self.add_value(group.attrib["name"], element, "0")
        # A value that its enum has from the start needs only what the struct that holds it needs.
        self.providers = {name: ["VK_VERSION_1_0"] for names in self.values.values()
                          for name in names}
        for source in for_vulkan([*self.root.iterfind("feature"), *self.root.iter("extension")]):
            if "name" not in source.attrib:
                continue
            provider = (source.attrib["name"] if source.tag == "extension" else
                        "VK_VERSION_" + source.attrib["number"].replace(".", "_"))
            for element in for_vulkan(source.iterfind("require/*[@name]")):
                self.providers.setdefault(self.real(element.attrib["name"]), []).append(provider)
                if "extends" in element.attrib and element.tag == "enum":
                    self.add_value(element.attrib["extends"], element, source.attrib["number"])

    def add_value(self, enum: str, element: ElementTree.Element, extension: str) -> None:
        given = element.attrib
        if "offset" in given:
            value = 10**9 + (int(given.get("extnumber", extension)) - 1) * 1000
            value += int(given["offset"])
        elif "bitpos" in given:
            value = 1 << int(given["bitpos"])
        elif "value" in given:
            value = int(given["value"], 0)
        else:
            return
        self.values.setdefault(enum, {})[given["name"]] = value

    def real(self, name: str) -> str:
        return self.real(self.aliases[name]) if name in self.aliases else name

    def need(self, name: str) -> str:
        if without_vendor(name) in FEATURE_NEEDS:
            return FEATURE_NEEDS[without_vendor(name)]
        providers = self.providers.get(name, [])
        if name.startswith("VK_DYNAMIC_STATE_") and "VK_EXT_extended_dynamic_state3" in providers:
            words = re.sub("^VK_DYNAMIC_STATE_|_(EXT|NV)$", "", name)
            return "extendedDynamicState3" + words.title().replace("_", "")
        return "" if "VK_VERSION_1_0" in providers else alternatives(providers)

    def members(self, struct: str) -> list[Member]:
        if struct in facts.RESHAPED:
            return [Member(kind, name, length=length)
                    for kind, name, length in facts.RESHAPED[struct]]
        if struct in facts.NEWER_STRUCTS:
            return [Member(kind, name.lstrip("*"), name.startswith("*"), "".join(count))
                    for kind, name, *count in map(str.split, facts.NEWER_STRUCTS[struct][2])]
        members = []
        for element in for_vulkan(self.types[struct].iterfind("member")):
            text = "".join([element.text or "", *(part.tail or "" for part in element)])
            count = element.get("len", "").replace("null-terminated", "")
            length = re.search(r"\[([0-9]+)\]", text)
            computed = count.startswith("latexmath")
            members.append(Member(
                self.real(text_of(element, "type")), text_of(element, "name"), "*" in text,
                "" if computed else count, int(length[1]) if length else int(not computed)))
        return [member for member in members if member.name not in ("sType", "pNext")]

    def structure_type(self, struct: str) -> int | None:
        if struct in facts.NEWER_STRUCTS:
            return facts.NEWER_STRUCTS[struct][0] or None
        name = self.types[struct][0].get("values")
        return self.values["VkStructureType"].get(self.real(name)) if name else None


def alternatives(names: Iterable[str]) -> str:
    """Extensions first, since the first is the one that a refusal names."""
    return "|".join(sorted(dict.fromkeys(names), key=lambda name: name.startswith("VK_VERSION")))


def c_type(name: str) -> str:
    return f"struct newer_{name}" if name in facts.NEWER_STRUCTS else name


def print_values(table: str, name: str, rows: list[Row], is_mask: bool = False) -> None:
    known = {row[0] for row in rows}
    rows += [(*row, True) for row in facts.NEWER_VALUES.get(name, []) if row[0] not in known]
    print(f"static const struct vulkan_value values_{table}[] = {{")
    for value, text, need, is_newer in rows:
        print(f'    {{{value}u, "{text}", "{need}", {int(is_newer)}}},')
    print("    {0}};")
    print(f'const struct vulkan_enum vulkan_{table} = {{"{name}", values_{table}, {len(rows)}, '
          f"{int(is_mask)}}};")


class StructPrinter:
    """Prints each table once, after those that it points to."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.done: set[str] = set()

    def enum(self, name: str) -> str:
        element = self.registry.types[name]
        is_mask = element.get("category") == "bitmask" or "FlagBits" in name
        name = self.registry.real(element.get("requires", name))
        if name not in self.done:
            self.done.add(name)
            print_values(name, name, [
                (value, text, self.registry.need(text), False)
                for text, value in self.registry.values.get(name, {}).items()], is_mask)
        return f"FIELD_ENUM, .values = &vulkan_{name}"

    def kind(self, member: Member) -> str:
        name = member.type
        if member.name in facts.IGNORED:
            return "FIELD_IGNORED"
        if name in ("char", "void"):
            return "FIELD_STRING" if name == "char" else "FIELD_BYTES"
        if name in facts.HANDLES:
            return f"FIELD_HANDLE, .tag = {facts.HANDLES[name]}"
        if name in NUMBERS or name.rstrip("2") in facts.UNCHECKED:
            return "FIELD_" + NUMBERS.get(name, "UNSIGNED")
        if name in facts.NEWER_STRUCTS or self.registry.types[name].find("member") is not None:
            self.struct(name)
            return f"FIELD_STRUCT, .type = &vulkan_{name}"
        return self.enum(name)

    def field(self, owner: str, member: Member) -> str:
        key = member.name.rpartition(".")[2]
        if member.is_pointer:
            key = facts.KEYS.get(key, key[1].lower() + key[2:])
        size = "1" if member.type == "void" else f"sizeof({c_type(member.type)})"
        parts = [f'"{key}"', f"offsetof({owner}, {member.name})", size, self.kind(member),
                 f'.need = "{facts.NEEDS.get(member.name, "")}"',
                 f".length = {0 if member.count else member.length}",
                 f".is_pointer = {int(member.is_pointer and member.type != 'char')}"]
        if member.count:
            parts += [f".count_offset = offsetof({owner}, {member.count})",
                      f".count_size = sizeof((({owner} *)0)->{member.count})",
                      f".may_be_null = {int(member.name in facts.MAY_BE_NULL)}"]
        return "    {" + ", ".join(parts) + "},"

    def struct(self, name: str) -> None:
        if name in self.done:
            return
        self.done.add(name)
        members, number = self.registry.members(name), self.registry.structure_type(name)
        fields = [self.field(c_type(name), member) for member in members]
        need = self.registry.need(name)
        if name in facts.NEWER_STRUCTS:
            need = facts.NEWER_STRUCTS[name][1]
            print(c_type(name), "{ VkBaseInStructure base;" if number else "{",
                  *(f"{c_type(member.type)} {'*' * member.is_pointer}{member.name};"
                    for member in members), "};")
        print(f"static const struct vulkan_field fields_{name}[] = {{", *fields, "};", sep="\n")
        print(f'const struct vulkan_struct vulkan_{name} = {{"{name}", "{need}", '
              f"sizeof({c_type(name)}), {int(number is not None)}, {number or 0}, fields_{name}, "
              f"{len(fields)}}};")


def print_structs(registry: Registry) -> None:
    printer = StructPrinter(registry)
    names = [registry.real("Vk" + name) for name in facts.RECORDED]
    names += [name for name, (number, _, _) in facts.NEWER_STRUCTS.items() if number]
    for name in names:
        printer.struct(name)
    printer.enum("VkPipelineCreateFlags")
    print("const struct vulkan_struct *const vulkan_recorded_structs[] = {",
          *(f"    &vulkan_{name}," for name in names), "    NULL};", sep="\n")


def print_features(registry: Registry) -> None:
    def names(struct: str) -> str:
        return " ".join(member.name for member in registry.members(struct))

    core = {f"VK_VERSION_1_{minor}": minor for minor in range(1, NEWEST_MINOR + 1)}
    rows: dict[int, tuple[list[str], int, str]] = {}
    for name, element in registry.types.items():
        providers = registry.providers.get(name)
        if providers and "VkPhysicalDeviceFeatures2" in element.get("structextends", ""):
            extensions = [each for each in providers if not each.startswith("VK_VERSION")]
            minor = min((core[each] for each in providers if each in core), default=0)
            # From Vulkan 1.2 on, one struct for each version must stand for those promoted to it.
            is_version = re.fullmatch("VkPhysicalDeviceVulkan1[0-9]Features", name)
            rows[registry.structure_type(name) or 0] = (
                providers if is_version else extensions, 0 if is_version or not minor else
                max(minor, 2), names(name))
    for number, extension, members in facts.NEWER_FEATURES:
        rows.setdefault(number, ([], 0, members))[0].append(extension)
    print("const struct vulkan_features vulkan_feature_structs[] = {")
    print(f'    {{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, "VK_VERSION_1_0", 0, '
          f'"{names("VkPhysicalDeviceFeatures")}"}},')
    for number, (providers, minor, members) in rows.items():
        print(f'    {{{number}, "{alternatives(providers)}", {minor}, "{members}"}},')
    print("    {0}};")
    print(f'const char vulkan_float_controls[] = "'
          f'{names("VkPhysicalDeviceFloatControlsProperties")}";')


def print_spirv(registry: Registry, grammar: str) -> None:
    def need(element: ElementTree.Element) -> str:
        names = [next(enable.attrib[key] for key in ("feature", "extension", "version", "member")
                      if key in enable.attrib).replace("API_VERSION", "VERSION")
                 if enable.get("member") != "subgroupSupportedOperations"
                 else enable.attrib["value"] for enable in element]
        return "" if "VK_VERSION_1_0" in names else alternatives(names)

    numbers = {name: item["value"]
               for kind in json.loads(pathlib.Path(grammar).read_text())["operand_kinds"]
               if kind["kind"] == "Capability" for item in kind["enumerants"]
               for name in (item["enumerant"], *item.get("aliases", []))}
    capabilities: dict[int, Row] = {}
    for element in registry.root.iter("spirvcapability"):
        if (name := element.attrib["name"]) in numbers:
            # One number may have a name, and a need, from each of two extensions.
            number, each = numbers[name], facts.NEEDS.get(name, need(element))
            if number in capabilities:
                first, second = sorted([capabilities[number][1:3], (name, each)],
                                       key=lambda pair: pair[0].endswith("NV"))
                name, each = first[0], f"{first[1]}|{second[1]}"
            capabilities[number] = (number, name, each, False)
    print_values("capabilities", "Capability", list(capabilities.values()))
    needs = {element.attrib["name"]: need(element)
             for element in registry.root.iter("spirvextension")}
    print_values("spirv_extensions", "Extension", [
        (0, name, each, name not in needs)
        for name, each in {**facts.NEWER_SPIRV_EXTENSIONS, **needs}.items()])


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    registry = Registry(sys.argv[1])
    print_structs(registry)
    print_features(registry)
    print_spirv(registry, sys.argv[2])


if __name__ == "__main__":
    main()
