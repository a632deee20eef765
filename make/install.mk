# `make install [PREFIX=...] [DESTDIR=...]`, `make uninstall` and `make deb`. The programs find
# their files beside themselves, so an installation can be moved as a whole.
PREFIX ?= /usr/local
INSTALLED_HOME = $(DESTDIR)$(PREFIX)/lib/shaderstat
INSTALLED_SHARE = $(DESTDIR)$(PREFIX)/share
INSTALLED_COMMANDS := shaderstat genc
INSTALLED_DATA = schema.sql $(call files,harness,*.py) $(call files,harness,*.sh) \
	$(filter-out %.pyc,$(shell find reports shaders -type f))
INSTALLED_DOCS = LICENSE $(wildcard *.md) $(call files,docs,*.md) $(call files,recipes,*.yml)
INSTALLED_PROGRAMS = $(addprefix $(BUILD)/,shaderstat genc genc-prove $(if $(MESA_FOUND),genc-mesa))

.PHONY: install uninstall deb

$(BUILD)/shaderstat.1: scripts/manual_page.py $(BUILD)/shaderstat $(BUILD)/genc \
		reports/command_line.py
	python3 scripts/manual_page.py $(BUILD) >$@

install: all $(BUILD)/shaderstat.1
	rm -rf "$(INSTALLED_HOME)"
	install -D -t "$(INSTALLED_HOME)" $(INSTALLED_PROGRAMS)
	install -m 644 -t "$(INSTALLED_HOME)" $(BUILD)/spirv.core.grammar.json
	@for file in $(INSTALLED_DATA); do install -D -m 644 $$file "$(INSTALLED_HOME)/$$file" || exit; done
	umask 022 && python3 -m compileall -q -s "$(DESTDIR)" -p / "$(INSTALLED_HOME)"
	install -d "$(DESTDIR)$(PREFIX)/bin"
	ln -sf $(addprefix ../lib/shaderstat/,$(INSTALLED_COMMANDS)) "$(DESTDIR)$(PREFIX)/bin"
	install -D -m 644 -t "$(INSTALLED_SHARE)/man/man1" $(BUILD)/shaderstat.1
	ln -sf shaderstat.1 "$(INSTALLED_SHARE)/man/man1/genc.1"
	install -D -m 644 scripts/completion.bash \
		"$(INSTALLED_SHARE)/bash-completion/completions/shaderstat"
	rm -rf "$(INSTALLED_SHARE)/doc/shaderstat/docs"
	@for file in $(INSTALLED_DOCS); do \
		install -D -m 644 $$file "$(INSTALLED_SHARE)/doc/shaderstat/$$file" || exit; done
	install -D -t "$(INSTALLED_SHARE)/doc/shaderstat/examples" scripts/run-parallel scripts/run-slurm

uninstall:
	rm -rf "$(INSTALLED_HOME)" "$(INSTALLED_SHARE)/doc/shaderstat"
	for name in $(INSTALLED_COMMANDS); do \
		rm -f "$(DESTDIR)$(PREFIX)/bin/$$name" "$(INSTALLED_SHARE)/man/man1/$$name.1"; done
	rm -f "$(INSTALLED_SHARE)/bash-completion/completions/shaderstat"

deb:
	@scripts/install-packages build mesa deb
	rm -rf $(BUILD)/package
	$(MAKE) -j$$(nproc) install PREFIX=/usr DESTDIR=$(BUILD)/package/debian/shaderstat
	scripts/make-deb $(BUILD)/package $(BUILD)
