# Builds libwavelane.so and libwavelane.a. Both export only the functions of wavelane.h.

PREFIX ?= /usr/local
PROFILE ?= release
TARGET := $(abspath ../../target)
BUILT := $(TARGET)/$(PROFILE:dev=debug)
OUT := $(TARGET)/c
EXPORTS := wavelane_compile wavelane_check wavelane_run wavelane_free

.PHONY: all install example

# Cargo's archive exports all of Rust's standard library, so it is linked into one object and the rest made local.
all:
	cargo build --profile $(PROFILE) --package wavelane-c --target-dir $(TARGET)
	mkdir -p $(OUT)
	cp $(BUILT)/libwavelane_c.so $(OUT)/libwavelane.so
	$(LD) -r --gc-sections --force-group-allocation $(EXPORTS:%=-u %) $(BUILT)/libwavelane_c.a -o $(OUT)/wavelane.o
	objcopy --strip-debug --remove-section='.llvm*' $(EXPORTS:%=--keep-global-symbol=%) $(OUT)/wavelane.o
	$(AR) rcs $(OUT)/libwavelane.a $(OUT)/wavelane.o

install: all
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include include/wavelane.h include/wavelane_reduce.h
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib $(OUT)/libwavelane.so $(OUT)/libwavelane.a

example: all
	$(CC) -Wall -Wextra -Werror -Iinclude ../../examples/c/squares.c -L$(OUT) -lwavelane -o $(OUT)/squares-shared
	LD_LIBRARY_PATH=$(OUT) $(OUT)/squares-shared
	$(CC) -Iinclude ../../examples/c/squares.c $(OUT)/libwavelane.a -lm -o $(OUT)/squares-static
	$(OUT)/squares-static
	! nm --defined-only --extern-only $(OUT)/libwavelane.a $(OUT)/libwavelane.so | grep ' [A-Z] ' | grep -v ' wavelane_'
