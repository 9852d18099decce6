/* Each function's last valid input, and its first invalid one. */
#include "securec.h"

#define REQUIRE(condition) \
    if (!(condition)) return printf("RESULT WRONG at line %d\n", __LINE__)
#define HOLDS(expected) (strcmp(text, expected) == 0)

int main(void)
{
    char text[6];
    REQUIRE(memcpy_s(text, 6, "abcde", 6) == EOK && HOLDS("abcde"));
    REQUIRE(memmove_s(text, 6, text + 1, 5) == EOK && HOLDS("bcde"));
    REQUIRE(memcpy_s(text, 6, text + 1, 2) == EOVERLAP_AND_RESET && HOLDS(""));
    REQUIRE(memcpy_s(text, 6, "abcdef", 7) == ERANGE_AND_RESET && HOLDS(""));
    REQUIRE(memcpy_s(text, 6, NULL, 1) == EINVAL_AND_RESET);
    REQUIRE(memcpy_s(NULL, 6, text, 1) == EINVAL && memcpy_s(text, 0, "a", 0) == ERANGE);
    REQUIRE(memset_s(text, 5, 'x', 5) == EOK && HOLDS("xxxxx"));
    REQUIRE(memset_s(text, 5, 'y', 6) == ERANGE_AND_RESET && HOLDS("yyyyy"));
    REQUIRE(strcpy_s(text, 6, "abcde") == EOK && HOLDS("abcde"));
    REQUIRE(strcpy_s(text, 6, "abcdef") == ERANGE_AND_RESET && HOLDS(""));
    REQUIRE(strncpy_s(text, 6, "abcdefgh", 3) == EOK && HOLDS("abc"));
    REQUIRE(strncat_s(text, 6, "defgh", 2) == EOK && HOLDS("abcde"));
    REQUIRE(strcat_s(text, 6, "f") == ERANGE_AND_RESET && HOLDS(""));
    REQUIRE(sprintf_s(text, 6, "%d", 12345) == 5 && HOLDS("12345"));
    REQUIRE(sprintf_s(text, 6, "%d", 123456) == -1 && HOLDS(""));
    REQUIRE(snprintf_s(text, 6, 3, "%d", 123456) == -1 && HOLDS("123"));
    puts("RESULT RIGHT");
    return 0;
}
