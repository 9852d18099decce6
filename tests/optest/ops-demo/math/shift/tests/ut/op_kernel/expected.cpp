// A source that only UT_SRC_FILES names.
int Expected(int index) { return 2 * index + 4; }
