# A thin front for the CMake presets. All but `all`, `docs`, `predictions` and `clean` first install
# what they lack, or say how to get it.

JOBS ?= $(shell nproc)

.PHONY: all demo test deb archive docs predictions bench accuracy applications clean

all:
	cmake --preset release
	cmake --build --preset release --parallel $(JOBS)

demo:
	@cmake/install-packages build
	@$(MAKE) --no-print-directory all
	build/shmsim simulate scenarios/examples/allreduce-16.toml

test:
	@cmake/install-packages build test package
	cmake --preset test
	cmake --build --preset test --parallel $(JOBS)
	ctest --preset test --parallel $(JOBS)

deb:
	@cmake/install-packages build package
	@$(MAKE) --no-print-directory all
	cd build && cpack

archive:
	JOBS=$(JOBS) cmake/archive/build

# Rewrites the output of the commands that the manual shows.
docs:
	cmake --preset test
	cmake --build --preset test --parallel $(JOBS) --target test_cli
	SHMSIM_UPDATE_DOCS=1 ctest --preset test -R 'the manual shows'

# Rewrites the table of the presets' own predictions, by which a test catches drift.
predictions:
	cmake --preset test
	cmake --build --preset test --parallel $(JOBS) --target test_cli
	SHMSIM_UPDATE_PREDICTIONS=1 ctest --preset test -R 'the presets predict what they did'

bench:
	@cmake/install-packages build bench
	cmake --preset bench
	cmake --build --preset bench --parallel $(JOBS)
	build/compare $(ARGS)

accuracy:
	@cmake/install-packages build bench accuracy
	cmake --preset bench
	cmake --build --preset bench --parallel $(JOBS)
	bench/accuracy $(ARGS)

applications:
	@cmake/install-packages build bench applications
	cmake --preset bench
	cmake --build --preset bench --parallel $(JOBS)
	bench/applications $(ARGS)

clean:
	rm -rf build build-sanitize build-archive
