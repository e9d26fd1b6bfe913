# The linalg module, without which only networks like `chapter` can be trained. Debian keeps LAPACKE
# in a library of its own; others build it into OpenBLAS.
LINALG_CFLAGS ?= $(patsubst -I%,-isystem %,$(shell pkg-config --cflags openblas 2>/dev/null))
LINALG_LIBS ?= $(shell pkg-config --libs lapacke 2>/dev/null) \
	$(shell pkg-config --libs openblas 2>/dev/null || echo -lopenblas)
LINALG_FOUND := $(shell $(CC) $(CPPFLAGS) $(LINALG_CFLAGS) -include cblas.h -include lapacke.h \
	-E -x c /dev/null >/dev/null 2>&1 && echo yes)

ifeq ($(LINALG_FOUND),yes)
MODULES += $(BUILD)/modules/neocog-linalg.so
endif

$(call objects,neocog/algebra/modules/linalg.c): OBJECT_FLAGS = $(LINALG_CFLAGS)
$(BUILD)/modules/neocog-linalg.so: $(call objects,neocog/algebra/modules/linalg.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(LINALG_LIBS) -Wl,-z,defs -o $@
