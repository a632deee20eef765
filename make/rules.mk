# The assembler includes the rule files, so neither the compiler's list of dependencies nor ccache's
# hash covers them.
BUILT_IN_RULES := $(call objects,compiler/rules/built_in.c)

$(BUILT_IN_RULES): $(wildcard compiler/rules/*.rules)
$(BUILT_IN_RULES): export CCACHE_DISABLE := 1
