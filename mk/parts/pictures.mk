# A module is built for each of gif, tiff, webp, heif, freetype and opencv whose header is here.
#
# WITHOUT='heif opencv' leaves those out. NAME_CFLAGS and NAME_LIBS (opencv_CFLAGS, ...) say where a
# library is, if neither pkg-config nor the usual folders do.

LIBRARY_SOURCES += $(wildcard neocog/scan/*.c)
$(call objects,neocog/picture/picture.c neocog/picture/region.c): OBJECT_FLAGS = -O3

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
freetype_HEADER := ft2build.h
freetype_CFLAGS ?= $(call include_options,freetype2,/usr/local/include/freetype2 /usr/include/freetype2)
freetype_LIBS ?= -lfreetype
opencv_HEADER := opencv2/objdetect.hpp
opencv_CFLAGS ?= $(call include_options,opencv4,/usr/local/include/opencv4 /usr/include/opencv4)
opencv_LIBS ?= $(shell pkg-config --libs-only-L opencv4 2>/dev/null) -lopencv_objdetect -lopencv_core
opencv_COMPILER = $(CXX) -x c++

has_header = $(filter found,$(shell printf '\043if __has_include(<%s>)\nfound\n\043endif\n' \
	$($(1)_HEADER) | $(or $($(1)_COMPILER),$(CC) -x c) $(CPPFLAGS) $($(1)_CFLAGS) -E -P - 2>/dev/null))

PICTURE_MODULES := $(foreach name,$(filter-out $(WITHOUT),gif tiff webp heif freetype opencv), \
	$(if $(call has_header,$(name)),$(name)))
MODULES += $(PICTURE_MODULES:%=$(BUILD)/modules/neocog-%.so)

MODULE_OBJECTS := $(BUILD)/obj/neocog/picture/modules
$(PICTURE_MODULES:%=$(MODULE_OBJECTS)/%.o): OBJECT_FLAGS = $($(basename $(@F))_CFLAGS)
$(BUILD)/modules/neocog-webp.so: $(call objects,neocog/picture/exif.c)

$(MODULE_OBJECTS)/opencv.o: neocog/picture/modules/opencv.cpp $(BUILD)/.compiler
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(COMMON) $(opencv_CFLAGS) $(CXXFLAGS) -c $< -o $@

$(PICTURE_MODULES:%=$(BUILD)/modules/neocog-%.so): $(BUILD)/modules/neocog-%.so: \
		$(MODULE_OBJECTS)/%.o $(call objects,neocog/base/error.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ $($*_LIBS) $(if $($*_COMPILER),-lstdc++) -o $@
