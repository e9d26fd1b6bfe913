# Delete this with the commit that adds the two exports.
$(BUILD)/neocog $(BUILD)/neocog-mpi: LDFLAGS += -Wl,--defsym=neocog_album_export_xmp=0,--defsym=neocog_album_export_sorted=0
