# The microhttpd module, which `neocog album serve` needs. WITHOUT=microhttpd leaves it out.
microhttpd_HEADER := microhttpd.h
microhttpd_RECENT := MHD_VERSION >= 0x00097002
microhttpd_LIBS ?= -lmicrohttpd
MICROHTTPD_FOUND := $(if $(call has_header,microhttpd,$(microhttpd_HEADER)),microhttpd)

MODULES += $(patsubst %,$(BUILD)/modules/neocog-%.so,$(filter-out $(WITHOUT),$(MICROHTTPD_FOUND)))

$(call objects,neocog/web/files.c): $(wildcard neocog/web/page/*)
$(call objects,neocog/web/modules/microhttpd.c): OBJECT_FLAGS = $(microhttpd_CFLAGS)
$(BUILD)/modules/neocog-microhttpd.so: $(call objects,neocog/web/modules/microhttpd.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(microhttpd_LIBS) -o $@
