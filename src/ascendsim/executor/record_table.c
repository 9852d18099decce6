// Finds what Python has prepared for each record of a batch. executor/record_table.py is the same table in Python.
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <stdint.h>

enum { kSiteBuckets = 1 << 8, kEntryBuckets = 1 << 12, kGuesses = 2 };
enum { kLength, kCodeAddress };  // the first words of a record

// The records of one code address.
typedef struct Site {
    struct Site* next;  // in its bucket
    uint64_t length, codeAddress;
    uint64_t compared[];  // for each word, the bits that tell its records apart
} Site;

typedef struct Entry {
    struct Entry* next;  // in its bucket
    struct Entry* successors[kGuesses];  // entries that came after it: in a loop, the best guesses
    const Site* site;
    PyObject* value;
    uint64_t words[];
} Entry;

typedef struct {
    PyObject_HEAD Entry* latest;
    Site* sites[kSiteBuckets];
    Entry* entries[kEntryBuckets];
} Table;

typedef struct {
    PyObject_HEAD Table* table;
    PyObject* batch;
    const uint64_t *next, *end;
} Scan;

static inline bool Matches(const Entry* entry, const uint64_t* record)
{
    const Site* site = entry->site;
    if (site->length != record[kLength]) return false;
    uint64_t differences = 0;
    for (size_t i = kCodeAddress; i < site->length; ++i)
        differences |= (entry->words[i] ^ record[i]) & site->compared[i];
    return differences == 0;
}

static Site* SiteOf(Table* table, const uint64_t* record)
{
    Site* site = table->sites[record[kCodeAddress] % kSiteBuckets];
    while (site != NULL && (site->codeAddress != record[kCodeAddress] || site->length != record[kLength]))
        site = site->next;
    return site;
}

static Entry** BucketOf(Table* table, const Site* site, const uint64_t* record)
{
    uint64_t hash = 0;
    for (size_t i = 1; i < site->length; ++i) hash = (hash << 11 | hash >> 53) + (record[i] & site->compared[i]);
    return &table->entries[((hash ^ hash >> 32) * 0x9e3779b97f4a7c15 >> 32) % kEntryBuckets];
}

static Entry* Find(Table* table, const uint64_t* record)
{
    Entry* latest = table->latest;
    for (int guess = 0; latest != NULL && guess < kGuesses; ++guess) {
        Entry* successor = latest->successors[guess];
        if (successor != NULL && Matches(successor, record)) return table->latest = successor;
    }
    const Site* site = SiteOf(table, record);
    Entry* entry = site == NULL ? NULL : *BucketOf(table, site, record);
    while (entry != NULL && !Matches(entry, record)) entry = entry->next;
    if (latest != NULL) latest->successors[1] = latest->successors[0], latest->successors[0] = entry;
    return table->latest = entry;
}

static PyObject* Add(PyObject* self, PyObject* arguments)
{
    Table* table = (Table*)self;
    const uint64_t* record;
    Py_ssize_t size, ignoredFrom, ignoredTo;
    PyObject* value;
    if (!PyArg_ParseTuple(arguments, "y#nnO", &record, &size, &ignoredFrom, &ignoredTo, &value)) return NULL;
    if (size < 16 || (uint64_t)size != 8 * record[kLength] || ignoredFrom < 16 || ignoredTo < ignoredFrom ||
        size < ignoredTo)
        return PyErr_Format(PyExc_ValueError, "not a record, or not a range of its arguments");
    Site* site = SiteOf(table, record);
    if (site == NULL) {
        if ((site = PyMem_Malloc(sizeof(Site) + size)) == NULL) return PyErr_NoMemory();
        Site** bucket = &table->sites[record[kCodeAddress] % kSiteBuckets];
        site->next = *bucket, site->length = record[kLength], site->codeAddress = record[kCodeAddress];
        memset(site->compared, 0xff, size);
        memset((char*)site->compared + ignoredFrom, 0, ignoredTo - ignoredFrom);
        *bucket = site;
    }
    Entry *entry = PyMem_Malloc(sizeof(Entry) + size), **bucket = BucketOf(table, site, record);
    if (entry == NULL) return PyErr_NoMemory();
    entry->next = *bucket, entry->site = site, entry->value = Py_NewRef(value);
    entry->successors[0] = entry->successors[1] = NULL;
    memcpy(entry->words, record, size);
    *bucket = entry;
    Py_RETURN_NONE;
}

static PyObject* NextOfScan(PyObject* self)
{
    Scan* scan = (Scan*)self;
    const uint64_t* record = scan->next;
    if (record >= scan->end) return NULL;
    if (record[kLength] < 2 || record[kLength] > (uint64_t)(scan->end - record))
        return PyErr_Format(PyExc_ValueError, "a record of %llu words", (unsigned long long)record[kLength]);
    scan->next += record[kLength];
    const Entry* entry = Find(scan->table, record);
    return Py_NewRef(entry != NULL ? entry->value : Py_None);
}

static void FreeScan(PyObject* self)
{
    Py_DECREF(((Scan*)self)->table);
    Py_DECREF(((Scan*)self)->batch);
    PyObject_Free(self);
}

static PyTypeObject scanType = {PyVarObject_HEAD_INIT(NULL, 0).tp_name = "record_table.Scan",
                                .tp_basicsize = sizeof(Scan), .tp_dealloc = FreeScan, .tp_iter = PyObject_SelfIter,
                                .tp_iternext = NextOfScan};

static PyObject* StartScan(PyObject* self, PyObject* batch)
{
    if (!PyBytes_Check(batch)) return PyErr_Format(PyExc_TypeError, "a batch is bytes");
    Scan* scan = PyObject_New(Scan, &scanType);
    if (scan == NULL) return NULL;
    scan->table = (Table*)Py_NewRef(self), scan->batch = Py_NewRef(batch);
    scan->next = (const uint64_t*)PyBytes_AS_STRING(batch);
    scan->end = scan->next + PyBytes_GET_SIZE(batch) / 8;
    return (PyObject*)scan;
}

// No value refers back to its table, so the cycle collector need not know of it.
static void FreeTable(PyObject* self)
{
    Table* table = (Table*)self;
    for (int i = 0; i < kEntryBuckets; ++i) {
        for (Entry *entry = table->entries[i], *next; entry != NULL; entry = next) {
            next = entry->next;
            Py_DECREF(entry->value);
            PyMem_Free(entry);
        }
    }
    for (int i = 0; i < kSiteBuckets; ++i) {
        for (Site *site = table->sites[i], *next; site != NULL; site = next) next = site->next, PyMem_Free(site);
    }
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef tableMethods[] = {
    {"add", Add, METH_VARARGS, "add(record, ignored_from, ignored_to, value)"},
    {"scan", StartScan, METH_O, "scan(batch): for each record in turn, its value or None."},
    {NULL}};

static PyTypeObject tableType = {PyVarObject_HEAD_INIT(NULL, 0).tp_name = "record_table.RecordTable",
                                 .tp_basicsize = sizeof(Table), .tp_new = PyType_GenericNew, .tp_dealloc = FreeTable,
                                 .tp_methods = tableMethods};

PyMODINIT_FUNC PyInit_record_table(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "record_table", NULL, -1};
    PyObject* module = PyType_Ready(&scanType) < 0 ? NULL : PyModule_Create(&definition);
    if (module != NULL && PyModule_AddType(module, &tableType) < 0) Py_CLEAR(module);
    return module;
}
