# The exempi module, for XMP, and the libav module, for video. WITHOUT='exempi libav' leaves them out.
exempi_CFLAGS ?= $(patsubst -I%,-isystem %,$(shell pkg-config --cflags exempi-2.0 2>/dev/null))
exempi_LIBS ?= $(shell pkg-config --libs exempi-2.0 2>/dev/null || echo -lexempi)
exempi_COMPILER = $(CXX) -x c++
LIBAV_PACKAGES := libavformat libavcodec libswscale libavutil
libav_CFLAGS ?= $(shell pkg-config --cflags $(LIBAV_PACKAGES) 2>/dev/null)
libav_LIBS ?= $(shell pkg-config --libs $(LIBAV_PACKAGES) 2>/dev/null || echo $(LIBAV_PACKAGES:lib%=-l%))

TAGS_AND_VIDEO := $(if $(call has_header,exempi,exempi/xmp.h),exempi) \
	$(if $(and $(call has_header,libav,libavformat/avformat.h),$(call has_header,libav,libswscale/swscale.h)),libav)
MODULES += $(patsubst %,$(BUILD)/modules/neocog-%.so,$(filter-out $(WITHOUT),$(TAGS_AND_VIDEO)))

$(call objects,neocog/tags/modules/exempi.cpp): neocog/tags/modules/exempi.cpp $(BUILD)/.compiler
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(COMMON) $(exempi_CFLAGS) $(CXXFLAGS) -c $< -o $@
$(BUILD)/modules/neocog-exempi.so: $(call objects,neocog/tags/modules/exempi.cpp)
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(exempi_LIBS) -lstdc++ -o $@

$(call objects,neocog/video/modules/libav.c): OBJECT_FLAGS = $(libav_CFLAGS)
$(BUILD)/modules/neocog-libav.so: $(call objects,neocog/video/modules/libav.c base/error.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(libav_LIBS) -lm -o $@
