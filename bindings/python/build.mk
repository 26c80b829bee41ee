# SPDX-License-Identifier: MIT
# `make python` leaves the package in $(B)/python, ready to import. setup.py takes its extension
# from there. That has the stable ABI, so the headers of any Python from 3.11 on will do.

PYTHON ?= python3
PYTHON_INCLUDE ?= $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
FLAGS_bindings/python = -isystem '$(PYTHON_INCLUDE)' -fPIC -fvisibility=hidden

PYTHON_EXTENSION := $(B)/python/libaccel/_native.abi3.so
PYTHON_PACKAGE := $(PYTHON_EXTENSION) \
	$(patsubst bindings/%,$(B)/%,$(wildcard $(addprefix bindings/python/libaccel/,*.py *.pyi py.typed)))

$(PYTHON_EXTENSION): $(call objects,$(wildcard bindings/python/native/*.c)) $(EMBED_LIBRARY)
	$(LINK) -shared -Wl,--exclude-libs,ALL,-z,nodelete $(LIB_LDLIBS)

$(B)/python/%: bindings/python/%
	$(call say,CP) cp $< $@

.PHONY: python
python: $(PYTHON_PACKAGE)
	@:
