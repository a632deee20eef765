# Headers with the facts that reports/ owns: its options, the words of a log line, the suffixes of
# shaders and the database's stamp. genc needs only the log line and the suffixes.
GENERATOR_INPUTS := scripts/generate_header.py schema.sql $(call files,reports,*.py)
LOG_LINE_USERS := harness/workers/log.c harness/workers/mesa/opengl/statistics.c
SUFFIXES_USERS := compiler/input/input.c compiler/input/stage_kind.c $(call files,harness/corpus,*.c)
REPORTS_USERS := $(filter-out harness/workers/%,$(call files,harness,*.c))
compiled_or_linted = $(call objects,$(1)) $(patsubst %,$(BUILD)/tidy/%.checked,$(1))

$(BUILD)/generated/log_line.h: scripts/generate_header.py reports/formats/log_line.py
$(BUILD)/generated/suffixes.h: scripts/generate_header.py reports/suffixes.py
$(BUILD)/generated/reports.h: $(GENERATOR_INPUTS)
$(patsubst %,$(BUILD)/generated/%.h,log_line suffixes reports): $(BUILD)/sources.stamp
	@mkdir -p $(@D)
	python3 -B scripts/generate_header.py $(basename $(@F)) >$@

$(call compiled_or_linted,$(LOG_LINE_USERS)): | $(BUILD)/generated/log_line.h
$(call compiled_or_linted,$(SUFFIXES_USERS)): | $(BUILD)/generated/suffixes.h
$(call compiled_or_linted,$(REPORTS_USERS)): | $(BUILD)/generated/reports.h
$(call compiled_or_linted,$(sort $(LOG_LINE_USERS) $(SUFFIXES_USERS) $(REPORTS_USERS))): \
	override CPPFLAGS += -I$(BUILD)
