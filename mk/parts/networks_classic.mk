CLASSIC_SOURCES := $(wildcard kernels/classic/*.c kernels/classic/reference/*.c kernels/classic/cpu/*.c)

# Each file of cpu/vector/ is compiled once for each instruction set; see target.h there.
CLASSIC_LOOPS := $(wildcard kernels/classic/cpu/vector/*.c)
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine)),)
CLASSIC_LOOPS += $(CLASSIC_LOOPS:.c=.avx2.c) $(CLASSIC_LOOPS:.c=.avx512.c)
endif
$(BUILD)/obj/%.avx2.o: %.c $(BUILD)/.compiler
	@mkdir -p $(@D)
	$(COMPILE_C) -DNCG_FOR_AVX2 -c $< -o $@
$(BUILD)/obj/%.avx512.o: %.c $(BUILD)/.compiler
	@mkdir -p $(@D)
	$(COMPILE_C) -DNCG_FOR_AVX512 -c $< -o $@

LIBRARY_SOURCES += $(CLASSIC_SOURCES) $(CLASSIC_LOOPS)
# Neither compiler fuses a multiplication and an addition unless the code says so. The same
# expression then gives the same bits on the processor and the GPU.
$(call objects,$(CLASSIC_SOURCES) $(CLASSIC_LOOPS)): OBJECT_FLAGS = -O3 -ffp-contract=off
# The compiler makes vector code of a choice between two sums only if neither can trap.
$(call objects,$(filter %spiking.c %spiking.avx2.c %spiking.avx512.c,$(CLASSIC_LOOPS))): \
	OBJECT_FLAGS += -fno-trapping-math
# For the reasons given in cpu.mk and graph_cpu.mk.
ifneq ($(findstring address,$(SANITIZE)),)
$(call objects,$(CLASSIC_LOOPS)): OBJECT_FLAGS += -g1 -O2 -fno-sanitize-address-use-after-scope \
	-fno-sanitize=pointer-overflow,null,alignment,object-size
endif
ifneq ($(and $(SANITIZE),$(findstring clang,$(CC))),)
$(call objects,$(CLASSIC_LOOPS)): OBJECT_FLAGS += -O1 -DNCG_KEEP_LOOPS -fno-sanitize=fuzzer-no-link
endif

CLASSIC_CUDA := $(wildcard kernels/classic/cuda/*.cu)
LIBRARY_SOURCES += $(if $(WITH_CUDA),$(CLASSIC_CUDA),kernels/classic/cuda/absent.c)
$(call objects,$(CLASSIC_CUDA)): override NVCCFLAGS += -fmad=false
$(call objects,kernels/classic/cuda/mlp.cu): CUDA_TARGETS = $(SM75) $(SM80) $(SM90)
$(call objects,$(wildcard neocog/table/*.c) neocog/classic/perceptron_learn.c): OBJECT_FLAGS = -O3
