// It includes no device header, so the names of the Ascend C prelude are free.
#ifdef __CCE_KT_TEST__
static int half = 4;
#endif
int Plain() { return half; }
