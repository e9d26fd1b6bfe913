# The liblinear module, for descriptions that read out with `kind = svm`. WITHOUT=liblinear leaves it
# out.
liblinear_CFLAGS ?= $(shell pkg-config --cflags liblinear 2>/dev/null)
liblinear_LIBS ?= -llinear
LIBLINEAR_FOUND := $(shell $(CC) $(CPPFLAGS) $(liblinear_CFLAGS) -E -x c -include linear.h /dev/null \
	>/dev/null 2>&1 && echo liblinear)

MODULES += $(patsubst %,$(BUILD)/modules/neocog-%.so,$(filter-out $(WITHOUT),$(LIBLINEAR_FOUND)))

$(call objects,neocog/gallery/modules/liblinear.c): OBJECT_FLAGS = $(liblinear_CFLAGS)
$(BUILD)/modules/neocog-liblinear.so: $(call objects,neocog/gallery/modules/liblinear.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(liblinear_LIBS) -o $@
