#ifdef ASCENDC_CPU_DEBUG
#error "a target that does not link tikicpulib is built as ever"
#endif
int Unrelated() { return 3; }
