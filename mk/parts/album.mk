# The sqlite module, without which there are no albums. WITHOUT=sqlite leaves it out.
sqlite_CFLAGS ?= $(shell pkg-config --cflags sqlite3 2>/dev/null)
sqlite_LIBS ?= $(shell pkg-config --libs sqlite3 2>/dev/null || echo -lsqlite3)
SQLITE_FOUND := $(shell $(CC) $(CPPFLAGS) $(sqlite_CFLAGS) -E -x c -include sqlite3.h /dev/null \
	>/dev/null 2>&1 && echo sqlite)

MODULES += $(patsubst %,$(BUILD)/modules/neocog-%.so,$(filter-out $(WITHOUT),$(SQLITE_FOUND)))

$(call objects,neocog/album/modules/sqlite.c): OBJECT_FLAGS = $(sqlite_CFLAGS)
$(BUILD)/modules/neocog-sqlite.so: $(call objects,neocog/album/modules/sqlite.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(sqlite_LIBS) -o $@

$(call objects,neocog/album/album.c): neocog/album/schema.sql
