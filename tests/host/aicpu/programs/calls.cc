#include <cstdint>

extern "C" int QueueCopy(void* stream, void* target, const void* source);
extern "C" int Measure(const char* text, int8_t extra, int32_t* length);

struct Arguments {
    void* stream;
    int32_t* words;
};

extern "C" uint32_t Calls(Arguments* arguments)
{
    int32_t length = 0;
    if (Measure("", 0, &length) != 107000 || Measure("twelve bytes", -2, &length) != 0) return 1;
    arguments->words[0] = length;
    return QueueCopy(arguments->stream, arguments->words + 1, arguments->words);
}
