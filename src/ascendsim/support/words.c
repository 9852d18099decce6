// Reads and writes native memory, and calls a native function, in a tenth of the time that ctypes takes.
// support/words.py has the same functions with ctypes.
#include <Python.h>
#include <stdint.h>

static PyObject* BytesAt(PyObject* module, PyObject* const* arguments, Py_ssize_t count)
{
    if (count != 2) return PyErr_Format(PyExc_TypeError, "expected an address and a size");
    const char* start = PyLong_AsVoidPtr(arguments[0]);
    Py_ssize_t size = PyLong_AsSsize_t(arguments[1]);
    return PyErr_Occurred() ? NULL : PyBytes_FromStringAndSize(start, size);
}

static PyObject* WordsAt(PyObject* module, PyObject* const* arguments, Py_ssize_t count)
{
    if (count != 2) return PyErr_Format(PyExc_TypeError, "expected an address and a count");
    const uint64_t* words = PyLong_AsVoidPtr(arguments[0]);
    Py_ssize_t length = PyLong_AsSsize_t(arguments[1]);
    PyObject* result = PyErr_Occurred() ? NULL : PyTuple_New(length);
    for (Py_ssize_t i = 0; result != NULL && i < length; ++i) {
        PyObject* word = PyLong_FromUnsignedLongLong(words[i]);
        if (word == NULL)
            Py_CLEAR(result);
        else
            PyTuple_SET_ITEM(result, i, word);
    }
    return result;
}

static PyObject* SetWords(PyObject* module, PyObject* const* arguments, Py_ssize_t count)
{
    if (count < 1) return PyErr_Format(PyExc_TypeError, "expected an address");
    uint64_t* words = PyLong_AsVoidPtr(arguments[0]);
    for (Py_ssize_t i = 1; words != NULL && i < count; ++i) words[i - 1] = PyLong_AsUnsignedLongLongMask(arguments[i]);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject* CopyInto(PyObject* module, PyObject* const* arguments, Py_ssize_t count)
{
    if (count != 4 || !PyByteArray_Check(arguments[0]))
        return PyErr_Format(PyExc_TypeError, "expected a bytearray, an offset, an address and a size");
    size_t offset = PyLong_AsSize_t(arguments[1]), size = PyLong_AsSize_t(arguments[3]);
    const char* start = PyLong_AsVoidPtr(arguments[2]);
    if (PyErr_Occurred()) return NULL;
    if (offset + size > (size_t)PyByteArray_GET_SIZE(arguments[0])) return PyErr_Format(PyExc_ValueError, "no room");
    memcpy(PyByteArray_AS_STRING(arguments[0]) + offset, start, size);
    Py_RETURN_NONE;
}

// A function with fewer parameters ignores the rest, on x86-64 and on AArch64.
static PyObject* Call(PyObject* module, PyObject* const* arguments, Py_ssize_t count)
{
    typedef uint64_t Word;
    Word words[8] = {0};
    if (count < 1 || count > 8) return PyErr_Format(PyExc_TypeError, "expected an address and up to 7 arguments");
    for (Py_ssize_t i = 0; i < count; ++i) {
        PyObject* given = arguments[i];
        words[i] = PyBytes_Check(given) ? (Word)PyBytes_AS_STRING(given) : PyLong_AsUnsignedLongLongMask(given);
    }
    if (PyErr_Occurred()) return NULL;
    Word (*function)(Word, Word, Word, Word, Word, Word, Word) = (void*)words[0];
    return PyLong_FromUnsignedLongLong(function(words[1], words[2], words[3], words[4], words[5], words[6], words[7]));
}

static PyMethodDef functions[] = {
    {"bytes_at", (PyCFunction)BytesAt, METH_FASTCALL},   {"words_at", (PyCFunction)WordsAt, METH_FASTCALL},
    {"set_words", (PyCFunction)SetWords, METH_FASTCALL}, {"copy_into", (PyCFunction)CopyInto, METH_FASTCALL},
    {"call", (PyCFunction)Call, METH_FASTCALL},          {NULL}};

PyMODINIT_FUNC PyInit_words(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "words", NULL, -1, functions};
    return PyModule_Create(&definition);
}
