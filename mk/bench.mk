# make bench-grouping    the program with which bench/album.py times grouping on arrays

.PHONY: bench-grouping
bench-grouping: $(BUILD)/bench-grouping

$(BUILD)/bench-grouping: $(BUILD)/obj/bench/albums/grouping.o $(BUILD)/libneocog.a
	$(LINK) $^ $(LIBRARY_LIBS) -o $@
