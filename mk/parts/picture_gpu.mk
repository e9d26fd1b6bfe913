# Pictures on the GPU. The nvJPEG module is built where the CUDA toolkit has that library, unless
# WITHOUT=nvjpeg. nvjpeg_CFLAGS and nvjpeg_LIBS name another copy.

ifeq ($(WITH_CUDA),)
LIBRARY_SOURCES += kernels/picture/absent.c
else
LIBRARY_SOURCES += $(wildcard kernels/picture/*.cu)
$(call objects,kernels/picture/queue.cu): CUDA_TARGETS = $(SM75)

comma := ,
NVJPEG_FOLDERS := $(filter-out %/stubs,$(CUDA_FOLDERS))
nvjpeg_LIBS ?= $(NVJPEG_FOLDERS) $(NVJPEG_FOLDERS:-L%=-Wl$(comma)-rpath$(comma)%) -lnvjpeg
NVJPEG_INCLUDES = $(nvjpeg_CFLAGS) $(NVJPEG_FOLDERS:-L%=-isystem %/../include)
ifneq ($(if $(filter nvjpeg,$(WITHOUT)),,$(shell $(CC) $(NVJPEG_INCLUDES) -E -x c -include nvjpeg.h \
	/dev/null >/dev/null 2>&1 && echo yes)),)
MODULES += $(BUILD)/modules/neocog-nvjpeg.so
$(call objects,kernels/picture/modules/nvjpeg.c): OBJECT_FLAGS = $(NVJPEG_INCLUDES)
$(BUILD)/modules/neocog-nvjpeg.so: $(call objects,kernels/picture/modules/nvjpeg.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(nvjpeg_LIBS) -o $@
endif
endif
