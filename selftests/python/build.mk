# SPDX-License-Identifier: MIT

CHECK_PREREQUISITES += $(if $(filter selftests/python/%,$(TEST_SCRIPTS)),python) \
	$(if $(filter selftests/python/sanitized_test.sh,$(TEST_SCRIPTS)),python-address)
NO_GPU_TESTS += selftests/python/%

.PHONY: check-python bench-python python-address

# After the C tests of that build, which need the same objects.
python-address: $(if $(SANITIZE),,c-tests-address)
	@$(if $(SANITIZE),:,$(MAKE) SANITIZE=address python)

check-python:
	@$(MAKE) check T=selftests/python/

bench-python: all python
	@ACCEL_BUILD=$(B) PYTHONPATH=$(B)/python $(ACCEL_PYTHON) selftests/python/bench.py $(ARGS)
