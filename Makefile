# make            build/neocog, the libraries, and a module for each optional library found here
# make core       only build/neocog and the module that training needs
# make CUDA=0     without CUDA, even if nvcc is here
# make check      build and run the Check tests; scripts/test first installs what they need
#
# BUILD=DIR builds elsewhere, WERROR=1 makes warnings errors, SANITIZE=address,undefined or thread.

BUILD ?= build
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
VERSION := $(shell sed -n 's/^\#define NEOCOG_VERSION "\(.*\)"/\1/p' neocog/neocog.h)

WARNINGS := -Wall -Wextra -Wshadow $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
DEFINES := -I. -D_GNU_SOURCE
COMMON = $(DEFINES) $(CPPFLAGS) $(WARNINGS) $(SANITIZERS) -fPIC -fvisibility=hidden -pthread -MMD -MP
# OBJECT_FLAGS is for one object's own options.
COMPILE_C = $(CC) -std=c11 -fno-math-errno -Wstrict-prototypes -Wmissing-prototypes $(COMMON) \
	$(CFLAGS) $(OBJECT_FLAGS)
LINK = $(CC) $(SANITIZERS) -pthread $(LDFLAGS)

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))

# A file that changes only when the choices do, so that what was built with others is built again.
define remember
$(shell mkdir -p $(BUILD); printf '%s\n' '$(2)' | cmp -s - $(BUILD)/$(1) || \
	printf '%s\n' '$(2)' > $(BUILD)/$(1))$(BUILD)/$(1)
endef

LIBRARY_SOURCES := $(wildcard base/*.c kernels/neocognitron/*.c kernels/neocognitron/reference/*.c \
	neocog/*/*.c neocog/picture/formats/*.c)
LIBRARY_LIBS := -ljpeg -lpng -lz -ldl -lm
PROGRAM_SOURCES := $(wildcard programs/cli/*.c programs/cli/*/*.c)
MODULES :=

.PHONY: all core clean
.DELETE_ON_ERROR:
.SECONDARY:
all:

# These add to LIBRARY_SOURCES, LIBRARY_LIBS and MODULES.
include $(sort $(wildcard mk/parts/*.mk))

LIBRARY_OBJECTS := $(call objects,$(LIBRARY_SOURCES))
PROGRAM_OBJECTS := $(call objects,$(PROGRAM_SOURCES))

all: $(BUILD)/neocog $(BUILD)/libneocog.a $(MODULES)
core: $(BUILD)/neocog $(filter %/neocog-linalg.so,$(MODULES))

COMPILER_CHOICE := $(call remember,.compiler,$(CC) $(CPPFLAGS) $(CFLAGS) $(SANITIZERS))
SOURCE_CHOICE := $(call remember,.sources,$(LIBRARY_SOURCES))

$(BUILD)/obj/%.o: %.c $(COMPILER_CHOICE)
	@mkdir -p $(@D)
	$(COMPILE_C) -c $< -o $@

$(BUILD)/obj/base/module.o: OBJECT_FLAGS = -DNCG_MODULE_FOLDER='"$(LIBDIR)/neocog-modules"'
$(BUILD)/obj/base/module.o: $(call remember,.libdir,$(LIBDIR))
$(call objects,kernels/neocognitron/verdict.c $(wildcard neocog/algebra/*.c neocog/train/*.c \
	neocog/gallery/*.c)): OBJECT_FLAGS = -O3
$(call objects,$(wildcard neocog/*/builtin.c)): $(shell find weights -type f)

$(BUILD)/libneocog.a: $(LIBRARY_OBJECTS) $(SOURCE_CHOICE)
	rm -f $@
	$(AR) rcs $@ $(LIBRARY_OBJECTS)

$(BUILD)/neocog: $(PROGRAM_OBJECTS) $(BUILD)/libneocog.a
	$(LINK) $^ $(LIBRARY_LIBS) -o $@

# These add targets.
include $(sort $(wildcard mk/*.mk))

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
