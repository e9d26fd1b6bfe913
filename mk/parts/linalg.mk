# The linalg module, without which only networks like `chapter` can be trained. Debian keeps LAPACKE
# in a library of its own; others build it into OpenBLAS.
LINALG_CFLAGS ?= $(patsubst -I%,-isystem %,$(shell pkg-config --cflags openblas 2>/dev/null))
LINALG_LIBS ?= $(shell $(CC) $(LDFLAGS) -shared -llapacke -o /dev/null 2>/dev/null && echo -llapacke) \
	$(shell pkg-config --libs openblas 2>/dev/null || echo -lopenblas)
LINALG_FOUND := $(shell echo 'void *used[] = {openblas_get_config, LAPACKE_sposv};' | \
	$(CC) $(CPPFLAGS) $(LINALG_CFLAGS) $(LDFLAGS) -include cblas.h -include lapacke.h -fPIC -shared \
	-x c - $(LINALG_LIBS) -Wl,-z,defs -o /dev/null 2>/dev/null && echo yes)

ifeq ($(LINALG_FOUND),yes)
MODULES += $(BUILD)/modules/neocog-linalg.so
endif

$(call objects,neocog/algebra/modules/linalg.c): OBJECT_FLAGS = $(LINALG_CFLAGS)
$(BUILD)/modules/neocog-linalg.so: $(call objects,neocog/algebra/modules/linalg.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(LINALG_LIBS) -Wl,-z,defs -o $@
