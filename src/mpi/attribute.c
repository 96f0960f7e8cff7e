/* Attributes and their keys. The program's functions may call MPI on the very object that they are
 * called for, so no place in a list is kept across a call of one. */
#include "mpi/call.h"

struct keyval {
    void *handle;
    const struct handle_kind *serves;
    attribute_copier *copier;
    attribute_deleter *deleter;
    void *extra_state;
    int references; /* each attribute, and the program until it frees the key */
    bool is_freed;
};

struct mpi_attribute {
    struct mpi_attribute *next;
    struct keyval *key;
    void *value;
};

// NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not follow counts of references
static void release_key(struct mpi_rank *self, struct keyval *key)
{
    if (--key->references == 0) {
        handle_destroy(&self->handles, key->handle);
        free(key);
    }
}

static void free_key(struct mpi_rank *self, void *object)
{
    struct keyval *key = object;
    if (!key->is_freed) {
        key->is_freed = true;
        release_key(self, key);
    }
}

static bool is_held(const void *object)
{
    return !((const struct keyval *)object)->is_freed;
}

static const struct handle_kind keyval_kind = {.noun = "attribute key",
                                               .null_name = "MPI_KEYVAL_INVALID",
                                               .error = MPI_ERR_KEYVAL,
                                               .discard = free_key,
                                               .is_held = is_held};

static int find_key(struct mpi_rank *self, const struct handle_kind *kind, int keyval,
                    struct keyval **key)
{
    *key = handle_object(&self->handles, &keyval_kind, handle_from_int(&self->handles, keyval));
    if (keyval == MPI_KEYVAL_INVALID)
        return fail(MPI_ERR_KEYVAL, "the attribute key is MPI_KEYVAL_INVALID");
    if (!*key)
        return fail(MPI_ERR_KEYVAL,
                    "%d is not an attribute key that this rank has created and still holds",
                    keyval);
    if ((*key)->serves != kind)
        return fail(MPI_ERR_KEYVAL, "the attribute key was made for a %s, not a %s",
                    (*key)->serves->noun, kind->noun);
    return MPI_SUCCESS;
}

int mpi_keyval_create(struct mpi_rank *self, const struct handle_kind *kind,
                      attribute_copier *copier, attribute_deleter *deleter, int *keyval,
                      void *extra_state)
{
    TRY(need(keyval));
    void *handle;
    struct keyval *key = handle_allocate(&self->handles, &keyval_kind, sizeof *key, &handle);
    if (!key)
        return MPI_ERR_NO_MEM;
    *key = (struct keyval){handle, kind, copier, deleter, extra_state, .references = 1};
    *keyval = handle_to_int(handle);
    return MPI_SUCCESS;
}

int mpi_keyval_free(struct mpi_rank *self, const struct handle_kind *kind, int *keyval)
{
    struct keyval *key;
    TRY(need(keyval));
    TRY(find_key(self, kind, *keyval, &key));
    free_key(self, key);
    *keyval = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

/* The link to the object's attribute with this key; it holds NULL if there is none. */
static struct mpi_attribute **link_to(struct mpi_object *object, const struct keyval *key)
{
    struct mpi_attribute **link = &object->attributes;
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

static int add(struct mpi_object *object, struct keyval *key, void *value)
{
    struct mpi_attribute *attribute = malloc(sizeof *attribute);
    if (!attribute)
        return fail_no_memory();
    *attribute = (struct mpi_attribute){object->attributes, key, value};
    object->attributes = attribute;
    key->references++;
    return MPI_SUCCESS;
}

static void drop(struct mpi_rank *self, struct mpi_attribute **link)
{
    struct mpi_attribute *attribute = *link;
    *link = attribute->next;
    release_key(self, attribute->key);
    free(attribute);
}

/* The caller holds a reference to the key. */
static int delete_if_set(struct mpi_rank *self, struct mpi_object *object, struct keyval *key)
{
    const struct mpi_attribute *attribute = *link_to(object, key);
    if (attribute && key->deleter) {
        void *value = attribute->value;
        struct suspended_call suspended = mpi_suspend(self);
        int error =
            key->deleter(object->handle, handle_to_int(key->handle), value, key->extra_state);
        mpi_resume(self, suspended);
        if (error)
            return fail(error, "an attribute's delete function returned %d", error);
    }
    struct mpi_attribute **link = link_to(object, key);
    if (*link)
        drop(self, link);
    return MPI_SUCCESS;
}

static int delete_one(struct mpi_rank *self, struct mpi_object *object, struct keyval *key)
{
    key->references++;
    int error = delete_if_set(self, object, key);
    release_key(self, key);
    return error;
}

int mpi_attribute_set(struct mpi_rank *self, struct mpi_object *object, int keyval, void *value)
{
    struct keyval *key;
    TRY(find_key(self, object->kind, keyval, &key));
    key->references++;
    int error = delete_if_set(self, object, key);
    if (!error)
        error = add(object, key, value);
    release_key(self, key);
    return error;
}

int mpi_attribute_get(struct mpi_rank *self, struct mpi_object *object, int keyval, void *value,
                      int *answer)
{
    struct keyval *key;
    TRY(find_key(self, object->kind, keyval, &key));
    TRY(need(value));
    TRY(need(answer));
    const struct mpi_attribute *attribute = *link_to(object, key);
    *answer = attribute != NULL;
    if (attribute)
        memcpy(value, &attribute->value, sizeof attribute->value);
    return MPI_SUCCESS;
}

int mpi_attribute_delete(struct mpi_rank *self, struct mpi_object *object, int keyval)
{
    struct keyval *key;
    TRY(find_key(self, object->kind, keyval, &key));
    return delete_one(self, object, key);
}

int mpi_attributes_delete(struct mpi_rank *self, struct mpi_object *object)
{
    while (object->attributes)
        TRY(delete_one(self, object, object->attributes->key));
    return MPI_SUCCESS;
}

void mpi_attributes_discard(struct mpi_rank *self, struct mpi_object *object)
{
    while (object->attributes)
        drop(self, &object->attributes);
}

static int copy_if_set(struct mpi_rank *self, struct mpi_object *to, struct mpi_object *from,
                       struct keyval *key)
{
    const struct mpi_attribute *attribute = *link_to(from, key);
    if (!attribute || !key->copier)
        return MPI_SUCCESS;
    void *value = attribute->value, *copy = value;
    int is_copied = (uintptr_t)key->copier == (uintptr_t)MPI_COMM_DUP_FN;
    if (!is_copied) {
        struct suspended_call suspended = mpi_suspend(self);
        int error = key->copier(from->handle, handle_to_int(key->handle), key->extra_state, value,
                                &copy, &is_copied);
        mpi_resume(self, suspended);
        if (error)
            return fail(error, "an attribute's copy function returned %d", error);
    }
    return is_copied ? add(to, key, copy) : MPI_SUCCESS;
}

int mpi_attributes_copy(struct mpi_rank *self, struct mpi_object *to, struct mpi_object *from)
{
    /* A list of the keys, oldest first, that the copiers cannot change. */
    struct mpi_object keys = {0};
    int error = MPI_SUCCESS;
    for (struct mpi_attribute *each = from->attributes; each && !error; each = each->next)
        error = add(&keys, each->key, NULL);
    for (struct mpi_attribute *each = keys.attributes; each && !error; each = each->next)
        error = copy_if_set(self, to, from, each->key);
    mpi_attributes_discard(self, &keys);
    if (error) {
        char *message = error_take();
        mpi_attributes_delete(self, to);
        mpi_attributes_discard(self, to);
        error_restore(error, message);
    }
    return error;
}
// NOLINTEND(clang-analyzer-unix.Malloc)
