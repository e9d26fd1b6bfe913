# make check-aarch64   cross-compile the kernels, see that the hot ones multiply vectors, and hold
#                      them to the reference under qemu-user

AARCH64_CC ?= aarch64-linux-gnu-gcc
AARCH64_OBJDUMP ?= aarch64-linux-gnu-objdump
AARCH64_RUN ?= qemu-aarch64
AARCH64_BUILD := $(BUILD)/aarch64

.PHONY: check-aarch64
check-aarch64:
	$(MAKE) BUILD=$(AARCH64_BUILD) CC='$(AARCH64_CC)' CFLAGS=-O2 CPPFLAGS= LDFLAGS=-static CUDA=0 \
		SANITIZE= $(AARCH64_BUILD)/agree
	@for kernel in product blend dots band respond; do \
		$(AARCH64_OBJDUMP) --disassemble=$$kernel $(AARCH64_BUILD)/obj/kernels/neocognitron/cpu/portable.o | \
			grep -q 'fmla.*\.4s' || { echo "$$kernel is not vectorised on aarch64"; exit 1; }; \
	done
	$(AARCH64_RUN) $(AARCH64_BUILD)/agree

$(BUILD)/agree: $(call objects,tests/aarch64/agree.c tests/support/agreement.c \
		tests/support/sample_networks.c $(CPU_SOURCES) $(wildcard kernels/neocognitron/*.c \
		kernels/neocognitron/reference/*.c) \
		$(filter-out %/nodes.c %/to_graph.c neocog/network/graph_%,$(wildcard neocog/network/*.c)) \
		$(patsubst %,base/%.c,error file memory text threads))
	$(LINK) $^ -lm -o $@
