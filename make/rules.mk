# The assembler includes the rule files, which the compiler's own list of dependencies misses.
$(call objects,compiler/rules/built_in.c): $(wildcard compiler/rules/*.rules)
