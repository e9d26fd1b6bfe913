# The curl module, without which `neocog fetch` only lists the models. WITHOUT=curl leaves it out.
curl_CFLAGS ?= $(shell pkg-config --cflags libcurl 2>/dev/null)
curl_LIBS ?= $(shell pkg-config --libs libcurl 2>/dev/null || echo -lcurl) -lbz2
CURL_FOUND := $(shell $(CC) $(CPPFLAGS) $(curl_CFLAGS) -E -x c -include curl/curl.h -include bzlib.h \
	/dev/null >/dev/null 2>&1 && echo curl)

MODULES += $(patsubst %,$(BUILD)/modules/neocog-%.so,$(filter-out $(WITHOUT),$(CURL_FOUND)))

$(call objects,neocog/fetch/modules/curl.c): OBJECT_FLAGS = $(curl_CFLAGS)
$(BUILD)/modules/neocog-curl.so: $(call objects,neocog/fetch/modules/curl.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(curl_LIBS) -o $@
