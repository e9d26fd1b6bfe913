# Each tests/fuzz/fuzz_NAME.c is a libFuzzer target, with seeds from tests/fuzz/make_seeds.py.
#
# make fuzz-NAME    run one for FUZZ_SECONDS, built by clang with ASan and UBSan
# make fuzz         run each in turn
#
# An input that fails is written to tests/fuzz/findings/NAME/. Commit it with the fix: `make check`
# replays the findings and the seeds, with the ordinary compiler.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZ_OPTIONS ?= -max_len=4096 -timeout=10

FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_BUILD := $(BUILD)/fuzz
SEEDS := $(BUILD)/seeds

TESTS += $(FUZZ_NAMES:%=$(BUILD)/tests/replay_%)

.PHONY: fuzz
fuzz: $(FUZZ_NAMES:%=fuzz-%)

$(SEEDS)/.made: tests/fuzz/make_seeds.py
	python3 $< $(@D)
	touch $@

fuzz-%: $(SEEDS)/.made
	$(MAKE) BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' CUDA=0 SANITIZE=address,undefined \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' $(FUZZ_BUILD)/fuzz_$*
	mkdir -p $(FUZZ_BUILD)/corpus/$* tests/fuzz/findings/$*
	$(FUZZ_BUILD)/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -print_final_stats=1 $(FUZZ_OPTIONS) \
		-artifact_prefix=tests/fuzz/findings/$*/ \
		$(FUZZ_BUILD)/corpus/$* $(SEEDS)/$* tests/fuzz/findings/$*

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(BUILD)/libneocog.a
	$(LINK) -fsanitize=fuzzer $^ $(LIBRARY_LIBS) -o $@

$(BUILD)/obj/tests/fuzz/replay.o: OBJECT_FLAGS = $(CHECK_CFLAGS) -DSEED_FOLDER='"$(SEEDS)"'

$(BUILD)/tests/replay_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(BUILD)/obj/tests/fuzz/replay.o \
		$(BUILD)/tests/libsupport.a $(BUILD)/libneocog.a | $(SEEDS)/.made
	$(LINK) $^ $(CHECK_LIBS) $(LIBRARY_LIBS) -o $@

# Tracing the unrolled inner loops guides nothing, and takes clang minutes to compile.
ifneq ($(findstring fuzzer,$(CFLAGS)),)
$(call objects,$(patsubst %,kernels/neocognitron/cpu/%.c,avx512 avx2 portable)): OBJECT_FLAGS += -O1 \
	-fno-sanitize=fuzzer-no-link
endif
