# $(BUILD)/neocog-mpi is the program again, with its scans shared among MPI ranks. It is built where
# mpicc is; MPI=0 leaves it out.

MPICC ?= mpicc
ifndef MPI
MPI := $(shell $(MPICC) -E -x c -include mpi.h /dev/null >/dev/null 2>&1 && echo 1)
endif

ifeq ($(MPI),1)
MPI_OBJECTS := $(call objects,$(wildcard programs/mpi/*.c))
# The wrapper adds MPI's options to the compiler that builds everything else.
MPI_WRAPPED = OMPI_CC='$(CC)' MPICH_CC='$(CC)' $(MPICC)

all: $(BUILD)/neocog-mpi

$(MPI_OBJECTS): $(BUILD)/obj/%.o: %.c $(COMPILER_CHOICE)
	@mkdir -p $(@D)
	$(MPI_WRAPPED) $(wordlist $(words x $(CC)),$(words $(COMPILE_C)),$(COMPILE_C)) -c $< -o $@

$(BUILD)/neocog-mpi: $(MPI_OBJECTS) $(filter-out %/cli/main.o,$(PROGRAM_OBJECTS)) $(BUILD)/libneocog.a
	$(MPI_WRAPPED) $(SANITIZERS) -pthread $(LDFLAGS) $^ $(LIBRARY_LIBS) -o $@
endif
