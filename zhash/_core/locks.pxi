"""The queue of deferred decrefs, and a debug build's record of the locks that a thread holds."""


cdef extern from *:
    """
    static ZH_THREAD_LOCAL void *zh_thread_memory[16];
    """
    void *thread_memory "zh_thread_memory"  # Initially zeroed, and large enough for a ThreadState.

cdef enum:
    INLINE_QUEUE_SIZE = 8  # A single-key operation queues no more, so it never allocates here.

cdef struct DecrefQueue:
    size_t count
    PyObject *objects[INLINE_QUEUE_SIZE]
    PyObject **overflow
    size_t overflow_capacity

cdef struct ThreadState:
    DecrefQueue queue
    LockState *innermost
    bint is_forking  # Through Python, which stops the other threads first.

cdef DecrefQueue global_decref_queue


cdef inline DecrefQueue *get_decref_queue() noexcept:
    return &(<ThreadState *>thread_memory).queue if FREE_THREADED else &global_decref_queue


cdef bint reserve_decref_queue(size_t count) noexcept:
    global has_queued_decrefs
    cdef DecrefQueue *queue = get_decref_queue()
    cdef size_t capacity = max(queue.count + count, 2 * queue.overflow_capacity)
    cdef void *overflow
    if not FREE_THREADED:
        has_queued_decrefs = True
    if queue.count + count <= INLINE_QUEUE_SIZE + queue.overflow_capacity:
        return True
    overflow = PyMem_Realloc(queue.overflow, capacity * sizeof(PyObject *))
    if overflow:
        queue.overflow, queue.overflow_capacity = <PyObject **>overflow, capacity
    return overflow != NULL


cdef void queue_decref(PyObject *owned) noexcept:
    cdef DecrefQueue *queue = get_decref_queue()
    if not reserve_decref_queue(1):
        return  # Out of memory: a leak is safe, and an immediate decref is not.
    if queue.count < INLINE_QUEUE_SIZE:
        queue.objects[queue.count] = owned
    else:
        queue.overflow[queue.count - INLINE_QUEUE_SIZE] = owned
    queue.count += 1


cdef void drain_decref_queue() noexcept:
    global has_queued_decrefs
    cdef DecrefQueue *queue = get_decref_queue()
    cdef DecrefQueue detached  # Detached, so that a finalizer that uses a table starts a new queue.
    cdef size_t i
    if not FREE_THREADED:
        has_queued_decrefs = False
    if likely(not queue.count and not queue.overflow):
        return
    detached = queue[0]
    queue.count, queue.overflow, queue.overflow_capacity = 0, NULL, 0
    for i in range(detached.count):
        decref(detached.objects[i] if i < INLINE_QUEUE_SIZE else detached.overflow[i - INLINE_QUEUE_SIZE])
    if detached.overflow:
        PyMem_Free(detached.overflow)


cdef void record_lock(LockState *lock_state) noexcept:
    lock_state.outer = (<ThreadState *>thread_memory).innermost
    (<ThreadState *>thread_memory).innermost = lock_state


cdef void record_unlock(LockState *lock_state) noexcept:
    (<ThreadState *>thread_memory).innermost = lock_state.outer


cdef bint holds_lock(PyObject *obj) noexcept:
    cdef LockState *lock_state = (<ThreadState *>thread_memory).innermost
    while lock_state and lock_state.locked[0] != obj and lock_state.locked[1] != obj:
        lock_state = lock_state.outer
    return lock_state != NULL
