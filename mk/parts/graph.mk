LIBRARY_SOURCES += $(wildcard kernels/graph/*.c kernels/graph/passes/*.c kernels/graph/reference/*.c)

ifeq ($(WITH_CUDA),)
LIBRARY_SOURCES += kernels/graph/cuda/absent.c
else
LIBRARY_SOURCES += $(wildcard kernels/graph/cuda/*.cu kernels/graph/cuda/*/*.cu)
$(call objects,$(wildcard kernels/graph/cuda/tensor/*.cu)): CUDA_TARGETS = $(SM80) $(SM90)
$(call objects,kernels/graph/cuda/hmax/tensor_patches.cu): CUDA_TARGETS = $(SM80) $(SM90)
$(call objects,kernels/graph/cuda/hmax/correlation.cu): CUDA_TARGETS = $(SM75) $(SM80) $(SM90)
$(call objects,$(patsubst %,kernels/graph/cuda/%.cu,arena backend engine tensor/tiling)): \
	CUDA_TARGETS = $(SM75)
endif
