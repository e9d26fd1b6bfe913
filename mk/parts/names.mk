# The utf8proc module, without which the two spellings of an accent (NFC and NFD) make two people.
# WITHOUT=utf8proc leaves it out.
utf8proc_CFLAGS ?= $(shell pkg-config --cflags libutf8proc 2>/dev/null)
utf8proc_LIBS ?= $(shell pkg-config --libs libutf8proc 2>/dev/null || echo -lutf8proc)
UTF8PROC_FOUND := $(shell $(CC) $(CPPFLAGS) $(utf8proc_CFLAGS) -E -x c -include utf8proc.h /dev/null \
	>/dev/null 2>&1 && echo utf8proc)

MODULES += $(patsubst %,$(BUILD)/modules/neocog-%.so,$(filter-out $(WITHOUT),$(UTF8PROC_FOUND)))

$(call objects,neocog/dataset/modules/utf8proc.c): OBJECT_FLAGS = $(utf8proc_CFLAGS)
$(BUILD)/modules/neocog-utf8proc.so: $(call objects,neocog/dataset/modules/utf8proc.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(utf8proc_LIBS) -o $@
