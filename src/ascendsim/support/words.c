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

static PyObject* CallWith(PyObject* module, PyObject* const* arguments, Py_ssize_t count)
{
    if (count != 2) return PyErr_Format(PyExc_TypeError, "expected a function's address and a pointer");
    uint64_t (*function)(void*) = PyLong_AsVoidPtr(arguments[0]);
    void* pointer = PyLong_AsVoidPtr(arguments[1]);
    return PyErr_Occurred() ? NULL : PyLong_FromUnsignedLongLong(function(pointer));
}

static PyMethodDef functions[] = {{"bytes_at", (PyCFunction)BytesAt, METH_FASTCALL},
                                  {"words_at", (PyCFunction)WordsAt, METH_FASTCALL},
                                  {"set_words", (PyCFunction)SetWords, METH_FASTCALL},
                                  {"call_with", (PyCFunction)CallWith, METH_FASTCALL},
                                  {NULL}};

PyMODINIT_FUNC PyInit_words(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "words", NULL, -1, functions};
    return PyModule_Create(&definition);
}
