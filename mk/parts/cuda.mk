# CUDA is built if nvcc 11.8 or later is on PATH or in /usr/local/cuda. NVCC=PATH names another,
# CUDA=0 leaves it out, and CUDA=1 fails without it. The runtime is linked statically, so the
# program also starts where there is no driver.

ifneq ($(CUDA),0)
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
# 1108 for 11.8
NVCC_VERSION := $(if $(NVCC),$(shell $(NVCC) --version | \
	awk -F'release |[.,]' '/release/ { print 100 * $$3 + $$4 }'))
nvcc_from = $(shell test "0$(NVCC_VERSION)" -ge $(1) && echo yes)
NVCCFLAGS ?= -O2
ifeq ($(NVCC_VERSION),)
CUDA_LACKS := it needs nvcc 11.8 or later; put it on PATH or set NVCC
else ifeq ($(call nvcc_from,1108),)
CUDA_LACKS := $(NVCC) is older than 11.8; set NVCC to a later one
else ifneq ($(shell $(NVCC) $(NVCCFLAGS) -E -x cu /dev/null >/dev/null 2>&1 && echo yes),yes)
# Each nvcc refuses a GCC that is later than it knows: 11.8 takes up to GCC 11.
CUDA_LACKS := $(NVCC) fails even on an empty file, most often because the C++ compiler is too new \
	for it; name another, as in NVCCFLAGS='-O2 -ccbin g++-11'
else
WITH_CUDA := yes
endif
endif

ifeq ($(WITH_CUDA),)
ifeq ($(CUDA),1)
$(error CUDA=1 cannot be met: $(CUDA_LACKS))
else ifneq ($(NVCC_VERSION),)
$(warning building without CUDA: $(CUDA_LACKS))
endif
LIBRARY_SOURCES += kernels/device/absent.c kernels/neocognitron/cuda/absent.c
else

CUDA_SOURCES := kernels/device/device.cu \
	$(wildcard kernels/neocognitron/cuda/*.cu kernels/neocognitron/cuda/*/*.cu)
LIBRARY_SOURCES += $(CUDA_SOURCES)
# The folders that nvcc itself would link from.
CUDA_FOLDERS := $(filter -L%,$(subst ",,$(shell $(NVCC) --dryrun -c -x cu /dev/null 2>&1 | \
	sed -n 's/.* LIBRARIES=//p')))
LIBRARY_LIBS += $(filter-out %/stubs,$(CUDA_FOLDERS)) -lcudart_static -lstdc++ -lrt -ldl

# Machine code for the cards named, and PTX that the driver compiles for later ones. The fused
# kernels need 8.0, and wgmma needs sm_90a, which came with CUDA 12.
SM75 := -gencode=arch=compute_75,code=[sm_75,compute_75]
SM80 := -gencode=arch=compute_80,code=[sm_80,compute_80]
HOPPER := $(if $(call nvcc_from,1200),90a,90)
SM90 := -gencode=arch=compute_$(HOPPER),code=sm_$(HOPPER)
CUDA_TARGETS = -gencode=arch=compute_75,code=[sm_75,sm_80,compute_75] $(SM90)
$(call objects,$(wildcard kernels/neocognitron/cuda/fused/*.cu)): CUDA_TARGETS = $(SM80) $(SM90)
$(call objects,kernels/device/device.cu $(patsubst %,kernels/neocognitron/cuda/%.cu,engine lane)): \
	CUDA_TARGETS = $(SM75)

$(BUILD)/obj/%.o: %.cu mk/parts/cuda.mk $(shell command -v $(NVCC)) \
		$(call remember,.nvcc,$(NVCCFLAGS))
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 $(DEFINES) $(CUDA_TARGETS) $(if $(WERROR),-Werror=all-warnings) \
		-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers,-fPIC,-fvisibility=hidden,-fno-exceptions,-fno-rtti \
		$(NVCCFLAGS) -MMD -MP -c $< -o $@
endif
