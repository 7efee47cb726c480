/* Compiles a kernel and runs it on the emulator. `make -C bindings/c example` builds and runs this. */

#include <stdio.h>
#include <string.h>
#include <wavelane.h>

static const char ir[] = "define amdgpu_kernel void @squares(ptr addrspace(1) %out, i32 %first) {\n"
                         "  %id = call i32 @llvm.amdgcn.workitem.id.x()\n"
                         "  %number = add i32 %id, %first\n"
                         "  %square = mul i32 %number, %number\n"
                         "  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id\n"
                         "  store i32 %square, ptr addrspace(1) %slot\n"
                         "  ret void\n"
                         "}\n";

int main(void) {
  wavelane_options options = {.gpu = "gfx1100"};
  wavelane_result *code = wavelane_compile(ir, strlen(ir), &options);
  if (code->status != WAVELANE_OK) {
    fprintf(stderr, "error: %s\n", (const char *)code->data);
    return 1;
  }

  uint32_t squares[8] = {0}, first = 3;
  wavelane_argument arguments[] = {{WAVELANE_BUFFER, squares, sizeof squares}, {WAVELANE_VALUE, &first, sizeof first}};
  wavelane_launch launch = {.grid = {8}, .workgroup = {8}, .arguments = arguments, .argument_count = 2};
  wavelane_result *run = wavelane_run(code->data, code->size, &launch);
  printf("%u ... %u\n", squares[0], squares[7]);

  /* A ninth work-item stores past the buffer, which a GPU would not notice. */
  launch.grid[0] = launch.workgroup[0] = 9;
  wavelane_result *overrun = wavelane_run(code->data, code->size, &launch);
  printf("with one work-item too many: %s\n", (const char *)overrun->data);

  int is_right = run->status == WAVELANE_OK && squares[7] == 100 && overrun->status == WAVELANE_FAULT;
  wavelane_free(overrun);
  wavelane_free(run);
  wavelane_free(code);
  return !is_right;
}
