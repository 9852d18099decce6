// Runs an instruction's steps with no Python between them. machine/lowering.py makes the lists.
// It knows no operation: a step is a strided copy, a loop with the signature of a ufunc's, or a call of Python.
#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <Python.h>
#include <numpy/arrayobject.h>
#include <numpy/ufuncobject.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "native_loop.h"

enum { kMostDims = 8 };

typedef struct {
    char *source, *target;
    bool sourceMoves, targetMoves;  // it lies in device memory
    npy_intp width;  // of a piece that is contiguous on both sides
    int dims;
    npy_intp counts[kMostDims], sourceStrides[kMostDims], targetStrides[kMostDims];  // innermost first
} Copy;

typedef struct {
    PyUFuncGenericFunction function;
    void* data;
    npy_intp count;
    char* operands[kMostOperands];
    npy_intp strides[kMostOperands];
} Loop;

typedef struct {
    enum { kCopy, kLoop, kCall } kind;
    union {
        Copy copy;
        Loop loop;
        PyObject* call;
    };
} Step;

typedef struct {
    PyObject_HEAD vectorcallfunc vectorcall;
    Step* steps;
    Py_ssize_t count;
    uint64_t* number;  // the cell that its steps read the call's number from, if any
    PyObject* owners;  // a list of what the steps point into
} Runner;

// Copies

#define COPY_PIECES(width) \
    for (npy_intp i = 0; i < count; ++i) memcpy(target + i * targetStride, source + i * sourceStride, width)

static void CopyRow(const Copy* copy, const char* source, char* target)
{
    npy_intp count = copy->counts[0], sourceStride = copy->sourceStrides[0], targetStride = copy->targetStrides[0];
    switch (copy->width) {  // a constant width is a move, not a call
        case 1: COPY_PIECES(1); break;
        case 2: COPY_PIECES(2); break;
        case 4: COPY_PIECES(4); break;
        case 8: COPY_PIECES(8); break;
        case 32: COPY_PIECES(32); break;
        case 64: COPY_PIECES(64); break;
        default: COPY_PIECES(copy->width);
    }
}

static void CopyGrid(const Copy* copy, int dim, const char* source, char* target)
{
    if (dim == 0) return CopyRow(copy, source, target);
    for (npy_intp i = 0; i < copy->counts[dim]; ++i)
        CopyGrid(copy, dim - 1, source + i * copy->sourceStrides[dim], target + i * copy->targetStrides[dim]);
}

static void RunCopy(const Copy* copy, Py_ssize_t shift)
{
    const char* source = copy->source + (copy->sourceMoves ? shift : 0);
    char* target = copy->target + (copy->targetMoves ? shift : 0);
    if (copy->dims == 0)
        memmove(target, source, copy->width);
    else
        CopyGrid(copy, copy->dims - 1, source, target);
}

static void Bounds(PyArrayObject* array, char** low, char** high)
{
    *low = PyArray_BYTES(array), *high = *low + PyArray_ITEMSIZE(array);
    for (int dim = 0; dim < PyArray_NDIM(array); ++dim) {
        npy_intp reach = (PyArray_DIM(array, dim) - 1) * PyArray_STRIDE(array, dim);
        *(reach < 0 ? low : high) += reach;
    }
}

static bool MayOverlap(PyArrayObject* one, PyArrayObject* other)
{
    char *low, *high, *otherLow, *otherHigh;
    Bounds(one, &low, &high), Bounds(other, &otherLow, &otherHigh);
    return low < otherHigh && otherLow < high;
}

// Keeps the dimensions sorted by their stride in the target.
static void InsertDim(Copy* copy, npy_intp count, npy_intp sourceStride, npy_intp targetStride)
{
    int at = copy->dims++;
    for (; at > 0 && labs(copy->targetStrides[at - 1]) > labs(targetStride); --at) {
        copy->counts[at] = copy->counts[at - 1];
        copy->sourceStrides[at] = copy->sourceStrides[at - 1];
        copy->targetStrides[at] = copy->targetStrides[at - 1];
    }
    copy->counts[at] = count, copy->sourceStrides[at] = sourceStride, copy->targetStrides[at] = targetStride;
}

// False unless the order of the items cannot matter, since NumPy's order is its own.
static bool PlanCopy(Copy* copy, PyArrayObject* source, PyArrayObject* target)
{
    bool isOne = PyArray_SIZE(source) == 1;
    if (!PyArray_EquivTypes(PyArray_DESCR(source), PyArray_DESCR(target))) return false;
    if (PyArray_NDIM(target) > kMostDims || PyArray_SIZE(target) == 0) return false;
    if (!isOne && !PyArray_SAMESHAPE(source, target)) return false;
    Copy sorted = {.width = PyArray_ITEMSIZE(target)};
    for (int dim = 0; dim < PyArray_NDIM(target); ++dim) {
        npy_intp count = PyArray_DIM(target, dim);
        if (count > 1) InsertDim(&sorted, count, isOne ? 0 : PyArray_STRIDE(source, dim), PyArray_STRIDE(target, dim));
    }
    copy->source = PyArray_BYTES(source), copy->target = PyArray_BYTES(target);
    npy_intp reach = copy->width = sorted.width;
    for (int dim = 0; dim < sorted.dims; ++dim) {
        npy_intp count = sorted.counts[dim], from = sorted.sourceStrides[dim], to = sorted.targetStrides[dim];
        if (labs(to) < reach) return false;  // it may write a byte twice
        reach += (count - 1) * labs(to);
        if (copy->dims == 0 && from == copy->width && to == copy->width)
            copy->width *= count;
        else
            InsertDim(copy, count, from, to);
    }
    if (copy->dims == 0) return true;
    return copy->sourceMoves != copy->targetMoves || !MayOverlap(source, target);
}

// Loops

static bool AreVectors(PyObject* const* operands, Py_ssize_t count)
{
    if (count < 1 || count > kMostOperands) return false;
    for (Py_ssize_t i = 0; i < count; ++i) {
        if (!PyArray_Check(operands[i])) return false;
        PyArrayObject* array = (PyArrayObject*)operands[i];
        if (PyArray_NDIM(array) > 1 || !PyArray_ISALIGNED(array) || PyArray_SIZE(array) == 0) return false;
    }
    return true;
}

static bool HaveOneLength(PyArrayObject* const* operands, Py_ssize_t count)
{
    for (Py_ssize_t i = 0; i < count; ++i) {
        if (PyArray_SIZE(operands[i]) != 1 && PyArray_SIZE(operands[i]) != PyArray_SIZE(operands[count - 1]))
            return false;
    }
    return true;
}

static bool FindInUfunc(Loop* loop, PyUFuncObject* ufunc, PyArrayObject* const* operands, Py_ssize_t count)
{
    if (ufunc->nargs != count || ufunc->nout != 1 || ufunc->core_enabled) return false;
    for (int form = 0; form < ufunc->ntypes; ++form) {
        int same = 0;
        while (same < count && ufunc->types[form * count + same] == PyArray_TYPE(operands[same])) ++same;
        if (same < count || ufunc->functions[form] == NULL) continue;
        loop->function = ufunc->functions[form];
        loop->data = ufunc->data != NULL ? ufunc->data[form] : NULL;
        return true;
    }
    return false;
}

static bool PlanLoop(Loop* loop, PyObject* function, PyObject* const* objects, Py_ssize_t count)
{
    if (!AreVectors(objects, count)) return false;
    PyArrayObject* const* operands = (PyArrayObject* const*)objects;
    loop->count = PyArray_SIZE(operands[count - 1]);
    for (Py_ssize_t i = 0; i < count; ++i) {
        bool isOne = PyArray_NDIM(operands[i]) == 0 || (PyArray_SIZE(operands[i]) == 1 && loop->count > 1);
        loop->operands[i] = PyArray_BYTES(operands[i]);
        loop->strides[i] = isOne ? 0 : PyArray_STRIDE(operands[i], 0);
    }
    if (PyObject_TypeCheck(function, &PyUFunc_Type))
        return HaveOneLength(operands, count) && FindInUfunc(loop, (PyUFuncObject*)function, operands, count);
    if (!PyCapsule_IsValid(function, NATIVE_LOOP_CAPSULE)) return false;
    const NativeLoop* native = PyCapsule_GetPointer(function, NATIVE_LOOP_CAPSULE);
    for (Py_ssize_t i = 0; i < kMostOperands; ++i) {
        if (native->itemSizes[i] != (i < count ? PyArray_ITEMSIZE(operands[i]) : 0)) return false;
    }
    loop->function = native->function;
    if (native->shape == kReduces) loop->count = PyArray_SIZE(operands[0]);
    if (native->shape != kLooksUp) return native->shape == kReduces || HaveOneLength(operands, count);
    bool isWhole = PyArray_SIZE(operands[0]) == (npy_intp)1 << 8 * native->itemSizes[1];
    return isWhole && PyArray_IS_C_CONTIGUOUS(operands[0]) && HaveOneLength(operands + 1, count - 1);
}

static PyObject* HasLoop(PyObject* module, PyObject* const* arguments, Py_ssize_t count)
{
    Loop loop;
    return PyBool_FromLong(count > 1 && PlanLoop(&loop, arguments[0], arguments + 1, count - 1));
}

static PyObject* Clobbers(PyObject* module, PyObject* const* arguments, Py_ssize_t count)
{
    if (!AreVectors(arguments, count)) return PyErr_Format(PyExc_TypeError, "expected flat arrays");
    PyArrayObject* result = (PyArrayObject*)arguments[count - 1];
    for (Py_ssize_t i = 0; i < count - 1; ++i) {
        PyArrayObject* source = (PyArrayObject*)arguments[i];
        bool isSame = PyArray_BYTES(source) == PyArray_BYTES(result) && PyArray_SAMESHAPE(source, result) &&
                      PyArray_ITEMSIZE(source) == PyArray_ITEMSIZE(result) &&
                      (PyArray_NDIM(source) == 0 || PyArray_STRIDE(source, 0) == PyArray_STRIDE(result, 0));
        if (!isSame && MayOverlap(source, result)) Py_RETURN_TRUE;
    }
    Py_RETURN_FALSE;
}

// Runners

static PyObject* Run(PyObject* self, PyObject* const* arguments, size_t flags, PyObject* names)
{
    Runner* runner = (Runner*)self;
    Py_ssize_t shift = 0;
    if (PyVectorcall_NARGS(flags) == 2) {
        shift = PyLong_AsSsize_t(arguments[0]);
        if (runner->number != NULL) *runner->number = PyLong_AsUnsignedLongLongMask(arguments[1]);
        if (PyErr_Occurred()) return NULL;
    }
    for (const Step* step = runner->steps; step < runner->steps + runner->count; ++step) {
        if (step->kind == kLoop) {
            char* operands[kMostOperands];  // a loop may change them
            memcpy(operands, step->loop.operands, sizeof operands);
            step->loop.function(operands, &step->loop.count, step->loop.strides, step->loop.data);
        } else if (step->kind == kCopy) {
            RunCopy(&step->copy, shift);
        } else {
            PyObject* result = PyObject_CallNoArgs(step->call);
            if (result == NULL) return NULL;
            Py_DECREF(result);
        }
    }
    Py_RETURN_NONE;
}

static PyObject* Append(Runner* runner, const Step* step, PyObject* const* owners, Py_ssize_t count)
{
    for (Py_ssize_t i = 0; i < count; ++i) {
        if (PyList_Append(runner->owners, owners[i]) < 0) return NULL;
    }
    Step* steps = PyMem_Realloc(runner->steps, (runner->count + 1) * sizeof(Step));
    if (steps == NULL) return PyErr_NoMemory();
    runner->steps = steps;
    steps[runner->count++] = *step;
    Py_RETURN_TRUE;
}

static PyObject* AddCopy(PyObject* self, PyObject* const* arguments, Py_ssize_t count)
{
    if (count != 4 || !PyArray_Check(arguments[0]) || !PyArray_Check(arguments[1])) Py_RETURN_FALSE;
    Step step = {kCopy, .copy = {.sourceMoves = arguments[2] == Py_True, .targetMoves = arguments[3] == Py_True}};
    if (!PlanCopy(&step.copy, (PyArrayObject*)arguments[0], (PyArrayObject*)arguments[1])) Py_RETURN_FALSE;
    return Append((Runner*)self, &step, arguments, 2);
}

static PyObject* AddLoop(PyObject* self, PyObject* const* arguments, Py_ssize_t count)
{
    Step step = {kLoop};
    if (count < 2 || !PlanLoop(&step.loop, arguments[0], arguments + 1, count - 1))
        return PyErr_Format(PyExc_TypeError, "no loop for these arrays");
    return Append((Runner*)self, &step, arguments, count);
}

static PyObject* AddCall(PyObject* self, PyObject* call)
{
    return Append((Runner*)self, &(Step){kCall, .call = call}, &call, 1);
}

static PyObject* NewRunner(PyTypeObject* type, PyObject* arguments, PyObject* names)
{
    PyObject* cell;
    if (!PyArg_ParseTuple(arguments, "O", &cell)) return NULL;
    Runner* runner = (Runner*)type->tp_alloc(type, 0);
    if (runner == NULL) return NULL;
    runner->vectorcall = Run;
    if (PyArray_Check(cell) && PyArray_NBYTES((PyArrayObject*)cell) == sizeof(uint64_t))
        runner->number = PyArray_DATA((PyArrayObject*)cell);
    if ((runner->owners = Py_BuildValue("[O]", cell)) == NULL) Py_CLEAR(runner);
    return (PyObject*)runner;
}

static int VisitRunner(PyObject* self, visitproc visit, void* arg)
{
    Py_VISIT(((Runner*)self)->owners);
    return 0;
}

static void FreeRunner(PyObject* self)
{
    PyObject_GC_UnTrack(self);
    Py_CLEAR(((Runner*)self)->owners);
    PyMem_Free(((Runner*)self)->steps);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef runnerMethods[] = {
    {"add_copy", (PyCFunction)AddCopy, METH_FASTCALL,
     "add_copy(source, target, source_moves, target_moves): False if the copy must be NumPy's."},
    {"add_loop", (PyCFunction)AddLoop, METH_FASTCALL, "add_loop(loop, *arrays)"},
    {"add_call", AddCall, METH_O, "add_call(function)"},
    {NULL}};

static PyTypeObject runnerType = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "step_runner.Runner",
    .tp_doc = "Runner(number_cell): a list of steps. Call it with no arguments, or with a shift and a number's bits.",
    .tp_basicsize = sizeof(Runner),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_new = NewRunner,
    .tp_dealloc = FreeRunner,
    .tp_traverse = VisitRunner,
    .tp_call = PyVectorcall_Call,
    .tp_vectorcall_offset = offsetof(Runner, vectorcall),
    .tp_methods = runnerMethods};

static PyMethodDef functions[] = {
    {"has_loop", (PyCFunction)HasLoop, METH_FASTCALL, "has_loop(loop, *arrays): whether it has a form for them."},
    {"clobbers", (PyCFunction)Clobbers, METH_FASTCALL,
     "clobbers(*sources, result): whether writing the result may change a source that is yet to be read."},
    {NULL}};

PyMODINIT_FUNC PyInit_step_runner(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "step_runner", NULL, -1, functions};
    import_array();
    import_umath();
    PyObject* module = PyModule_Create(&definition);
    if (module != NULL && PyModule_AddType(module, &runnerType) < 0) Py_CLEAR(module);
    return module;
}
