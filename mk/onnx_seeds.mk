# The seeds of tests/fuzz/fuzz_onnx.c are written in C, by what writes the tests' networks.

$(BUILD)/onnx_seeds: $(call objects,tests/fuzz/onnx_seeds.c tests/support/onnx_text.c) \
		$(BUILD)/libneocog.a
	$(LINK) $^ $(LIBRARY_LIBS) -o $@

$(SEEDS)/onnx/.made: $(BUILD)/onnx_seeds
	$< $(@D)
	touch $@

$(SEEDS)/.made: | $(SEEDS)/onnx/.made

# As in fuzz.mk: tracing the unrolled inner loops takes clang minutes to compile.
ifneq ($(findstring fuzzer,$(CFLAGS)),)
$(call objects,$(patsubst %,kernels/graph/cpu/%.c,avx512 avx2 portable)): OBJECT_FLAGS += -O1 \
	-fno-sanitize=fuzzer-no-link
endif
