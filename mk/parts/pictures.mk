# A module is built for each of OPTIONAL_LIBRARIES whose header is here.
#
# WITHOUT='heif opencv' leaves those out. NAME_CFLAGS and NAME_LIBS (opencv_CFLAGS, ...) say where a
# library is, if neither pkg-config nor the usual folders do.

OPTIONAL_LIBRARIES := gif tiff webp heif avif jxl raw freetype opencv

$(call objects,neocog/picture/picture.c neocog/picture/resample.c neocog/picture/shrink.c neocog/face/region.c \
	neocog/picture/view.c neocog/face/yunet_graph.c): \
	OBJECT_FLAGS = -O3

# The include options of package $(1), or else the first of the folders $(2) that exists.
include_options = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(1) 2>/dev/null || \
	echo $(addprefix -I,$(firstword $(wildcard $(2))))))

gif_HEADER := gif_lib.h
gif_LIBS ?= -lgif
tiff_HEADER := tiffio.h
tiff_LIBS ?= -ltiff
webp_HEADER := webp/demux.h
webp_LIBS ?= -lwebpdemux -lwebp
heif_HEADER := libheif/heif.h
heif_LIBS ?= -lheif
avif_HEADER := avif/avif.h
avif_RECENT := AVIF_VERSION >= 110000
avif_LIBS ?= -lavif
jxl_HEADER := jxl/version.h
jxl_LIBS ?= -ljxl
raw_HEADER := libraw/libraw_version.h
raw_RECENT := LIBRAW_COMPILE_CHECK_VERSION_NOTLESS(0, 20)
raw_LIBS ?= -lraw_r -ljpeg
freetype_HEADER := ft2build.h
freetype_CFLAGS ?= $(call include_options,freetype2,/usr/local/include/freetype2 /usr/include/freetype2)
freetype_LIBS ?= -lfreetype
opencv_HEADER := opencv2/objdetect.hpp
opencv_PACKAGE := $(shell pkg-config --exists opencv5 2>/dev/null && \
	! pkg-config --exists opencv4 && echo opencv5 || echo opencv4)
opencv_CFLAGS ?= $(call include_options,$(opencv_PACKAGE), \
	$(foreach version,4 5,/usr/local/include/opencv$(version) /usr/include/opencv$(version)))
opencv_LIBS ?= $(shell pkg-config --libs-only-L $(opencv_PACKAGE) 2>/dev/null) -lopencv_objdetect \
	$(if $(call has_header,opencv,opencv2/xobjdetect.hpp),-lopencv_xobjdetect) -lopencv_core
opencv_COMPILER = $(CXX) -x c++

# Whether library $(1) has header $(2), and is as recent as its NAME_RECENT demands of that header.
has_header = $(filter is_here,$(shell printf \
	'\043if __has_include(<%s>)\n$(if $($(1)_RECENT),\043include <$(2)>\n)\043if %s\nis_here\n\043endif\n\043endif\n' \
	$(2) '$(or $($(1)_RECENT),1)' | \
	$(or $($(1)_COMPILER),$(CC) -x c) $(CPPFLAGS) $($(1)_CFLAGS) -E -P - 2>/dev/null))

PICTURE_MODULES := $(foreach name,$(filter-out $(WITHOUT),$(OPTIONAL_LIBRARIES)), \
	$(if $(call has_header,$(name),$($(name)_HEADER)),$(name)))
MODULES += $(PICTURE_MODULES:%=$(BUILD)/modules/neocog-%.so)

# A module's source is named for its library, and lies in the modules/ of the folder that uses it.
module_object = $(call objects,$(wildcard neocog/*/modules/$(1).c* neocog/*/*/modules/$(1).c))
$(foreach name,$(PICTURE_MODULES),$(call module_object,$(name))): \
	OBJECT_FLAGS = $($(basename $(@F))_CFLAGS)
$(foreach name,$(PICTURE_MODULES), \
	$(eval $(BUILD)/modules/neocog-$(name).so: $(call module_object,$(name))))
$(patsubst %,$(BUILD)/modules/neocog-%.so,gif tiff webp heif avif jxl raw): \
	$(call objects,neocog/picture/exif.c)
$(BUILD)/modules/neocog-raw.so: $(call objects,neocog/picture/formats/jpeg.c)
$(BUILD)/modules/neocog-tiff.so: $(call module_object,tiff_samples)
$(call module_object,tiff_samples): OBJECT_FLAGS = $(tiff_CFLAGS)

$(call module_object,opencv): neocog/face/modules/opencv.cpp $(BUILD)/.compiler
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(COMMON) $(opencv_CFLAGS) $(CXXFLAGS) -c $< -o $@

$(PICTURE_MODULES:%=$(BUILD)/modules/neocog-%.so): $(BUILD)/modules/neocog-%.so: \
		$(call objects,base/error.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ $($*_LIBS) -lm $(if $($*_COMPILER),-lstdc++) -o $@
