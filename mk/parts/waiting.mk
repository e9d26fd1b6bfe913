# These cannot link until neocog/album/ is whole.
PROGRAM_SOURCES := $(filter-out programs/cli/album/%,$(PROGRAM_SOURCES))
LIBRARY_SOURCES := $(filter-out neocog/web/%,$(LIBRARY_SOURCES))
