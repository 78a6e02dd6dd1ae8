CFLAGS ?= -O2 -std=c99 -Wall -Wextra

ifeq ($(OS),Windows_NT)
# MinGW has gcc, and not always cc.
CC = gcc
LIBRARY = build/my_mesh.dll
else ifeq ($(shell uname),Darwin)
LIBRARY = build/libmy_mesh.dylib
else
LIBRARY = build/libmy_mesh.so
endif

$(LIBRARY): plugin.c psxmill.h | build
	$(CC) $(CFLAGS) -shared -fPIC -fvisibility=hidden plugin.c -lm -o $@

test: $(LIBRARY)
	$(CC) $(CFLAGS) test.c plugin.c -lm -o build/test
	build/test

build:
	mkdir build

clean:
	rm -rf build

.PHONY: test clean
