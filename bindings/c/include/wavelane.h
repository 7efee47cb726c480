/* wavelane: an AMDGPU compiler back end, emulator and checker that needs no LLVM.
 *
 * Every function may be called from many threads at once, and keeps no pointer that it was given.
 * Strings are UTF-8. Zero every struct before filling it in: zero means the default. */

#ifndef WAVELANE_H
#define WAVELANE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum wavelane_status {
  WAVELANE_OK = 0,
  WAVELANE_BAD_INPUT = 1, /* malformed or unsupported IR or code, or code that the checker rejects */
  WAVELANE_BAD_USAGE = 2, /* an unknown GPU, say, or a null pointer where data is needed */
  WAVELANE_FAULT = 3,     /* the emulator stopped the kernel */
  WAVELANE_INTERNAL = 4   /* a bug in wavelane */
};

/* Never null. Pass it to wavelane_free. */
typedef struct wavelane_result {
  uint32_t status;       /* a wavelane_status */
  uint32_t line, column; /* of an error in IR text, from 1; otherwise 0 */
  const uint8_t *data;   /* the output, or else the error message; a zero byte follows it */
  size_t size;           /* without that byte */
} wavelane_result;

typedef struct wavelane_bytes {
  const void *data;
  size_t size;
} wavelane_bytes;

enum wavelane_emit { WAVELANE_HSACO = 0, WAVELANE_OBJECT = 1, WAVELANE_ASSEMBLY = 2 };

typedef struct wavelane_options {
  const char *gpu;            /* such as "gfx1100" or "gfx90a:xnack-"; by default the IR's */
  const char *features;       /* such as "+cumode" */
  uint32_t emit;              /* a wavelane_emit */
  const wavelane_bytes *link; /* libraries of IR that define what the module only declares */
  size_t link_count;
} wavelane_options;

enum wavelane_argument_kind {
  WAVELANE_VALUE = 0,  /* `size` bytes at `data`, passed by value */
  WAVELANE_BUFFER = 1, /* a pointer to a copy of them, which is copied back after a successful run */
  WAVELANE_LDS = 2,    /* a pointer to `size` bytes of LDS */
  WAVELANE_NULL = 3    /* a null pointer */
};

typedef struct wavelane_argument {
  uint32_t kind; /* a wavelane_argument_kind */
  void *data;
  size_t size;
} wavelane_argument;

typedef struct wavelane_launch {
  const char *kernel;             /* may be null if there is only one */
  uint32_t grid[3], workgroup[3]; /* in work-items; trailing zeros stand for 1 */
  uint32_t dynamic_lds_bytes;
  const wavelane_argument *arguments;
  size_t argument_count;
} wavelane_launch;

/* Compiles LLVM IR, as text or bitcode. `options` may be null. */
wavelane_result *wavelane_compile(const void *ir, size_t size, const wavelane_options *options);

/* Proves that a code object keeps the hardware's rules. If it does not, the message lists the findings. */
wavelane_result *wavelane_check(const void *code_object, size_t size);

/* Checks a code object, then runs one of its kernels on the emulator. */
wavelane_result *wavelane_run(const void *code_object, size_t size, const wavelane_launch *launch);

/* Does nothing if `result` is null. */
void wavelane_free(wavelane_result *result);

#ifdef __cplusplus
}
#endif

#endif
